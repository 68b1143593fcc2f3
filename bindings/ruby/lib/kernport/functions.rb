# frozen_string_literal: true

module Kernport
  # The parameters of the functions of kernport.h that return a status.
  #
  # @api private
  module Functions
    QUICK = {
      kp_refusal_message: %i[string buffer_in uint64 pointer],
      kp_device_describe: %i[uint64 pointer],
      kp_device_default_stream: %i[uint64 pointer],
      kp_device_can_access: %i[uint64 uint64 pointer],
      kp_stream_wrap: %i[uint64 uint64 uint64 pointer],
      kp_stream_select: %i[uint64 pointer],
      kp_stream_device: %i[uint64 pointer],
      kp_stream_priority: %i[uint64 pointer],
      kp_stream_native: %i[uint64 pointer],
      kp_stream_done: %i[uint64 pointer],
      kp_event_create: %i[pointer],
      kp_event_done: %i[uint64 pointer],
      kp_dtype_find: %i[string pointer],
      kp_dtype_describe: %i[uint32 pointer],
      kp_dtype_define: %i[string pointer],
      kp_buffer_view: %i[uint64 uint64 uint32 buffer_in uint64 pointer],
      kp_buffer_reshape: %i[uint64 buffer_in uint64 pointer],
      kp_buffer_retype: %i[uint64 uint32 pointer],
      kp_buffer_check_shape: %i[uint64 uint64],
      kp_buffer_check_stream: %i[uint64 uint64],
      kp_buffer_layout: %i[uint64 pointer pointer pointer],
      kp_buffer_place: %i[uint64 pointer pointer],
      kp_buffer_address: %i[uint64 pointer],
      kp_owner_next: %i[pointer],
      kp_library_dtype: %i[uint64 string pointer],
      kp_library_save: %i[uint64 pointer pointer],
      kp_library_describe: %i[uint64 pointer],
      kp_library_kernel_names: %i[uint64 pointer],
      kp_bound_describe: %i[uint64 pointer],
      kp_graph_add_host_step: %i[uint64 string pointer pointer],
      kp_graph_to_dot: %i[uint64 pointer]
    }.freeze

    # Other Ruby threads run during these.
    BLOCKING = {
      kp_wait_resume: [],
      kp_wait_abandon: %i[uint64],
      kp_device_current: %i[pointer],
      kp_device_count: %i[pointer],
      kp_device_at: %i[uint64 pointer],
      kp_device_find: %i[string pointer],
      kp_device_enable_peer: %i[uint64 uint64],
      kp_device_memory: %i[uint64 pointer],
      kp_device_limit_memory: %i[uint64 uint64],
      kp_stream_create: %i[int32 pointer],
      kp_stream_release: %i[uint64],
      kp_event_release: %i[uint64],
      kp_buffer_release: %i[uint64],
      kp_buffer_adopt: %i[buffer_in pointer],
      kp_texture_release: %i[uint64],
      kp_library_release: %i[uint64],
      kp_kernel_describe: %i[uint64 pointer],
      kp_kernel_release: %i[uint64],
      kp_bound_release: %i[uint64],
      kp_graph_create: %i[uint32 pointer pointer],
      kp_graph_finish: %i[uint64],
      kp_graph_release: %i[uint64]
    }.freeze

    # The same, and an interrupt ends them.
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
    }.freeze
  end
end
