# frozen_string_literal: true

require_relative "tuning_functions"
require_relative "waiting_functions"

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
      kp_dtype_cpp_name: %i[uint32 pointer],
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
    }.merge(TuningFunctions::QUICK).freeze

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
    }.merge(TuningFunctions::BLOCKING).freeze
  end
end
