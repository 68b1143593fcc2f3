# frozen_string_literal: true

module SGC
  module Core
    # The functions of libcuda, each bound at its first call. All return a status.
    module Driver
      # These work with no current context.
      FREE = {
        cuInit: %i[flags], cuDriverGetVersion: %i[out],
        cuGetErrorName: %i[status out], cuGetErrorString: %i[status out],
        cuDeviceGetCount: %i[out], cuDeviceGet: %i[out device], cuDeviceGetName: %i[out length device],
        cuDeviceTotalMem_v2: %i[out device], cuDeviceGetAttribute: %i[out member device],
        cuDeviceCanAccessPeer: %i[out device device], cuDevicePrimaryCtxRetain: %i[out device],
        cuDevicePrimaryCtxReset_v2: %i[device], cuDevicePrimaryCtxSetFlags_v2: %i[device flags],
        cuCtxCreate_v2: %i[out flags device], cuCtxDestroy_v2: %i[context], cuCtxGetId: %i[context out],
        cuCtxGetCurrent: %i[out], cuCtxSetCurrent: %i[context], cuCtxGetApiVersion: %i[context out],
        cuCtxPushCurrent_v2: %i[context], cuCtxPopCurrent_v2: %i[out]
      }.freeze

      # These are called with their context pushed.
      SCOPED = { cuCtxGetDevice: %i[out], cuModuleUnload: %i[module] }.freeze

      # These work in the thread's context.
      CURRENT = {
        cuCtxSynchronize: [], cuCtxGetLimit: %i[out member], cuCtxSetLimit: %i[member limit],
        cuCtxGetCacheConfig: %i[out], cuCtxSetCacheConfig: %i[member],
        cuCtxEnablePeerAccess: %i[context flags], cuCtxDisablePeerAccess: %i[context],
        cuMemAlloc_v2: %i[out bytes], cuMemFree_v2: %i[address], cuMemGetInfo_v2: %i[out out],
        cuPointerGetAttribute: %i[out member address],
        cuMemcpy: %i[address address bytes], cuMemcpyAsync: %i[address address bytes stream],
        cuMemcpyHtoD_v2: %i[address address bytes], cuMemcpyHtoDAsync_v2: %i[address address bytes stream],
        cuMemcpyDtoH_v2: %i[address address bytes], cuMemcpyDtoHAsync_v2: %i[address address bytes stream],
        cuMemcpyDtoD_v2: %i[address address bytes], cuMemcpyDtoDAsync_v2: %i[address address bytes stream],
        cuModuleLoadDataEx: %i[out image count options values], cuModuleGetFunction: %i[out module name],
        cuModuleGetGlobal_v2: %i[out out module name], cuFuncGetAttribute: %i[out member function],
        cuFuncSetCacheConfig: %i[function member], cuFuncGetParamInfo: %i[function index out out],
        cuLaunchKernel: %i[function grid grid grid block block block shared_bytes stream arguments extra],
        cuStreamCreate: %i[out flags], cuStreamDestroy_v2: %i[stream], cuStreamQuery: %i[stream],
        cuStreamSynchronize: %i[stream], cuStreamWaitEvent: %i[stream event flags],
        cuEventCreate: %i[out flags], cuEventDestroy_v2: %i[event], cuEventQuery: %i[event],
        cuEventSynchronize: %i[event], cuEventRecord: %i[event stream], cuEventElapsedTime_v2: %i[out event event]
      }.freeze

      PARAMETERS = FREE.merge(SCOPED, CURRENT).freeze

      # The parameters that are not pointers.
      TYPES = {
        int: %i[status device length member], uint: %i[flags count grid block shared_bytes],
        uint64: %i[bytes address limit index], string: %i[name]
      }.flat_map { |type, names| names.product([type]) }.to_h.freeze

      # These never wait. The others run without the GVL.
      QUICK = /\Acu(Ctx(Get|SetCurrent|Push|Pop)|(Device|Driver)?Get)/

      @functions = {}

      class << self
        # @raise [LoadError] without a driver, or with one that lacks the function
        def call(name, *arguments) = (@functions[name] ||= bind(name)).call(*arguments)

        def explain(status)
          name, text = %i[cuGetErrorName cuGetErrorString].map do |function|
            out = FFI::MemoryPointer.new(:pointer)
            out.read_pointer.read_string if call(function, status, out).zero?
          end
          name ? "#{text} (#{name})" : "error #{status}"
        end

        private

        def bind(name)
          @library ||= FFI::DynamicLibrary.open("libcuda.so.1", FFI::DynamicLibrary::RTLD_LAZY)
          symbol = @library.find_function(name.to_s) or raise LoadError, "the driver has no #{name}. Update it."
          types = PARAMETERS.fetch(name).map { TYPES.fetch(_1, :pointer) }
          FFI::Function.new(:int, types, symbol, blocking: !QUICK.match?(name))
        end
      end
    end
  end
end
