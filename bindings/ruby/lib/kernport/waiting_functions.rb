# frozen_string_literal: true

module Kernport
  # The functions of kernport.h that are marked [waits].
  #
  # @api private
  module Functions
    # Other Ruby threads run during these, and an interrupt ends them.
    WAITING = {
      kp_device_synchronize: %i[uint64],
      kp_device_trim: %i[uint64],
      kp_stream_synchronize: %i[uint64],
      kp_stream_wait_event: %i[uint64 uint64],
      kp_stream_wait_stream: %i[uint64 uint64],
      kp_event_record: %i[uint64 uint64],
      kp_event_synchronize: %i[uint64],
      kp_event_elapsed: %i[uint64 uint64 pointer],
      kp_buffer_create: %i[uint32 buffer_in uint64 uint32 pointer],
      kp_buffer_create_from: %i[uint64 uint32 uint32 pointer],
      kp_buffer_write: %i[uint64 uint32 buffer_in uint64],
      kp_buffer_write_array: %i[uint64 uint64],
      kp_buffer_read: %i[uint64 uint32 buffer_out uint64],
      kp_buffer_read_values: %i[uint64 pointer],
      kp_buffer_fill: %i[uint64 buffer_in],
      kp_buffer_copy: %i[uint64 uint64],
      kp_buffer_copy_box: %i[uint64 buffer_in uint64 buffer_in buffer_in uint64],
      kp_buffer_synchronize: %i[uint64],
      kp_texture_create: %i[uint64 buffer_in pointer],
      kp_texture_write: %i[uint64 uint64],
      kp_texture_read: %i[uint64 uint64],
      kp_library_load: %i[buffer_in uint64 buffer_in uint64 pointer],
      kp_library_load_data: %i[buffer_in uint64 buffer_in uint64 pointer],
      kp_library_compile: %i[string buffer_in uint64 pointer],
      kp_library_load_again: %i[uint64 pointer],
      kp_library_reload: %i[uint64 uint64],
      kp_library_close: %i[uint64],
      kp_library_global: %i[uint64 string pointer],
      kp_kernel_find: %i[uint64 string pointer],
      kp_library_instantiate: %i[uint64 pointer uint64],
      kp_kernel_shaped: %i[uint64 pointer uint64 pointer],
      kp_kernel_find_again: %i[uint64 pointer],
      kp_kernel_attributes: %i[uint64 pointer],
      kp_kernel_occupancy: %i[uint64 int64 int64 pointer],
      kp_kernel_launch: %i[uint64 buffer_in buffer_in uint64],
      kp_kernel_call: %i[uint64 buffer_in buffer_in uint64 pointer],
      kp_kernel_check: %i[uint64 buffer_in buffer_in uint64 string pointer],
      kp_bound_launch: %i[uint64 uint64],
      kp_kernel_bind: %i[uint64 buffer_in buffer_in uint64 pointer],
      kp_kernel_tune: %i[uint64 buffer_in buffer_in uint64 buffer_in pointer],
      kp_std_call: %i[string buffer_in uint64 uint32 pointer],
      kp_graph_launch: %i[uint64 uint64 uint64]
    }.merge(TuningFunctions::WAITING).freeze
  end
end
