# frozen_string_literal: true

NEEDS_GPU = true
require_relative "sgc_support"
require_relative "sgc_shared"

# Each test starts on a device that has been reset.
class RuntimeCase < Minitest::Test
  include SgcSupport

  def setup
    CudaDevice.reset
    CudaFunction.unload_all_libs.load_lib_file(library)
    get_last_error
  end

  def allocate(bytes) = CudaDeviceMemory.malloc(bytes)
  def copies = CudaMemory
  def settings = CudaDevice
  def streams = CudaStream
  def events = CudaEvent
  def invalid_value = CudaInvalidValueError
  def invalid_size = CudaInvalidConfigurationError
  def invalid_handle = CudaInvalidResourceHandleError

  def launch(name, *arguments, grid: [1], block: [1], shared: 0, stream: 0)
    function = CudaFunction.configure(Dim3.new(*grid), Dim3.new(*block), shared, stream).setup(*arguments).new(name)
    assert_same function, function.launch
  end

  # The variable of the library starts at 7.
  def next_count = allocate(4).tap { launch("count", _1) }.then { download(_1, :int, 1).first }
end

class SgcRuntimeSharedTest < RuntimeCase
  include SharedLaunches
  include SharedStreams
end

class SgcRuntimeThreadTest < RuntimeCase
  include SharedLaunches

  def self.runnable_methods = super.grep(/limits|cache_config|exit/)
  def settings = CudaThread

  def test_synchronize_and_exit
    assert_equal [8, CudaThread, CudaThread, 8], [next_count, CudaThread.synchronize, CudaThread.exit, next_count]
  end
end

class SgcRuntimeDeviceTest < RuntimeCase
  def test_devices
    assert_equal reference.values_at("version", "count"), [SGC::Cuda.driver_version, CudaDevice.count]
    CudaDevice.current = 0
    assert_equal [CudaDevice, 0, 0], [CudaDevice.set(0), CudaDevice.get, CudaDevice.current]
    assert_raises(CudaInvalidDeviceError) { CudaDevice.set(CudaDevice.count) }
    assert_equal [101, 101, 0, 0], [peek_at_last_error, get_last_error, get_last_error, CudaDevice.get]
  end

  def test_properties
    properties = CudaDevice.properties
    assert_instance_of CudaDeviceProp, properties
    assert_equal(reference["device"].transform_keys { bare(_1) },
                 properties.members.to_h { [bare(_1), properties.public_send(_1)] })
    assert_raises(CudaInvalidDeviceError) { CudaDevice.properties(-1) }
  end

  def test_choose
    assert_equal 0, CudaDevice.choose(CudaDevice.properties(0))
    assert_equal 0, CudaDevice.choose(CudaDeviceProp.new.tap { _1.major = 2 })
  end

  def test_every_flag
    [*CudaDeviceFlags.symbols, %i[SCHEDULE_SPIN MAP_HOST], 0].each.with_index(8) do |flags, count|
      CudaDevice.flags = flags
      assert_equal count, next_count
    end
    assert_raises(CudaInvalidValueError) { CudaDevice.flags = :FAST }
  end

  def test_valid_devices
    last = CudaDevice.count - 1
    assert_equal last, Thread.new { (CudaDevice.valid_devices = [last]) && CudaDevice.get }.value
    assert_raises(CudaInvalidDeviceError) { CudaDevice.valid_devices = [0, last + 1] }
  end

  def test_a_device_is_not_its_own_peer
    assert_equal [false, false], [CudaDevice.can_access_peer?(0), CudaDevice.can_access_peer?(0, 0)]
    assert_raises(CudaInvalidDeviceError) { CudaDevice.enable_peer_access(0) }
    assert_raises(CudaPeerAccessNotEnabledError) { CudaDevice.disable_peer_access(0) }
  end

  def test_peers
    skip "needs two GPUs that are peers" unless CudaDevice.count > 1 && CudaDevice.can_access_peer?(1)
    assert_equal [CudaDevice] * 2, [CudaDevice.enable_peer_access(1, 0), CudaDevice.disable_peer_access(1)]
  end

  def test_libraries_load_again_after_a_reset
    stream = CudaStream.create
    assert_equal [8, 9, CudaDevice, CudaDevice], [next_count, next_count, CudaDevice.synchronize, CudaDevice.reset]
    assert_refused(/reset/, CudaInvalidResourceHandleError) { stream.query }
    assert_equal 8, next_count
    assert_raises(CudaInvalidResourceHandleError) { stream.query }
  end

  def test_libraries_load_again_after_a_reset_from_elsewhere
    assert_equal 8, next_count
    reset = FFI::DynamicLibrary.open("libcuda.so.1", 0).find_function("cuDevicePrimaryCtxReset_v2")
    assert_equal [0, 8], [FFI::Function.new(:int, [:int], reset).call(0), next_count]
  end

  def test_threads_share_the_device
    assert_equal [8, 9, 10], [next_count, Thread.new { next_count }.value, next_count]
  end

  def test_it_works_in_a_context_that_the_program_has_made
    assert_equal 8, next_count
    context = CUContext.create(CUDevice.get(0))
    assert_equal [8, 0, context], [next_count, CudaDevice.get, CUContext.current]
    context.destroy
    assert_equal 9, next_count
  end
end

class SgcRuntimeMemoryAndFunctionTest < RuntimeCase
  def test_malloc_and_free
    memory = allocate(16)
    assert_equal [MemoryPointer, false], [memory.class, memory.ptr.null?]
    assert_equal [nil, true, true], [CudaDeviceMemory.free(memory), memory.ptr.null?, allocate(0).ptr.null?]
    assert_raises(CudaMemoryAllocationError) { allocate(2 * CudaDevice.properties.total_global_mem) }
    assert_equal 8, next_count
  end

  def test_every_kind_of_copy
    kinds = %i[HOST_TO_HOST HOST_TO_DEVICE DEVICE_TO_DEVICE DEVICE_TO_HOST DEFAULT DEFAULT DEFAULT]
    chain = [buffer(:int, 1, 2), *"hddhddh".chars.map { _1 == "h" ? Buffer.new(:int, 2) : allocate(8) }]
    chain.each_cons(2).zip(kinds) { |(source, target), kind| assert_nil CudaMemory.memcpy(target, source, 8, kind) }
    assert_nil CudaMemory.memcpy_htoh(chain.last, chain.first.offset(1), 4)
    assert_equal [2, 2], elements(chain.last)
  end

  def test_destroy_makes_a_handle_null
    [CudaStream.create, CudaEvent.create].each { assert_predicate _1.tap(&:destroy).to_api, :null? }
  end

  def test_attributes
    attributes = CudaFunction.new("tiled").attributes
    assert_instance_of CudaFunctionAttributes, attributes
    assert_equal(reference["tiled"].transform_keys { bare(_1) },
                 attributes.members.to_h { [bare(_1), attributes.public_send(_1)] })
    assert_raises(CudaInvalidDeviceFunctionError) { CudaFunction.new("absent").attributes }
  end

  def test_a_function_runs_with_each_cache_config
    CudaFunctionCache.symbols.each.with_index(8) do |config, count|
      CudaFunction.new("count").cache_config = config
      assert_equal count, next_count
    end
  end

  def test_a_library_loads_once_until_all_are_unloaded
    assert_equal 8, next_count
    CudaFunction.load_lib_file(library)
    assert_equal 9, next_count
    CudaFunction.unload_all_libs.load_lib_file(library)
    assert_equal 8, next_count
  end

  def test_a_library_of_several_files
    second = Nvcc.write("second.cu", "__global__ void second(int* out) { *out = 2; }")
    CudaFunction.unload_all_libs.load_lib_file(Nvcc.build("libtwo.so", from: ["#{TESTS}/kernels/sgc.cu", second]))
    launch("second", out = allocate(4))
    assert_equal [[2], 8], [download(out, :int, 1), next_count]
  end

  def test_a_wrong_architecture
    CudaFunction.load_lib_file(Nvcc.build("other.cubin", "-arch=sm_#{CudaDevice.properties.major == 7 ? 90 : 75}"))
    assert_raises(CudaNoKernelImageForDeviceError) { launch("nothing") }
    CudaFunction.load_lib_file(library)
    assert_equal 8, next_count
  end
end
