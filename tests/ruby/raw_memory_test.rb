# frozen_string_literal: true

require_relative "support"
require "fiddle"
require "tmpdir"

Warning[:experimental] = false

# Ruby's own kinds of memory as host arrays.
class RawMemoryTest < Minitest::Test
  include Support

  def lib = LIBRARIES["host_arrays.cu"]

  def test_an_ffi_pointer_and_its_slices_share_one_upload
    memory = FFI::MemoryPointer.new(:float, 4)
    lib.mark_both(memory.slice(0, 8), memory, threads: 1)
    lib.see_through(memory, memory + 12, 3, seen = [0], threads: 1)

    assert_equal [[1, 2, 0, 7], [7]], [memory.read_array_of_float(4), seen]
    assert_equal [1, 2, 0, 7], Kernport.array(memory, :float32).to_a
    assert_refused(/needs a buffer of float32, got the FFI::Pointer/) { lib.twice(FFI::Pointer.new(64), 1) }
  end

  def test_an_io_buffer_and_its_slices_share_one_upload
    require_cruby
    memory = IO::Buffer.new(16)
    lib.see_through(memory, memory.slice(12, 4), 3, seen = [0], threads: 1)

    assert_equal [[0, 0, 0, 7], [7]], [memory.get_string.unpack("f*"), seen]
    assert_refused(/read-only IO::Buffer/) { lib.twice(IO::Buffer.for([1].pack("f").freeze), 1) }
  end

  def test_a_fiddle_pointer_and_its_memory_view
    require_cruby
    memory = Fiddle::Pointer.malloc(8, Fiddle::RUBY_FREE).tap { _1[0, 8] = [1, 2].pack("f*") }
    lib.twice(memory, 2)
    Fiddle::MemoryView.export(memory) { lib.copy(_1, @out = [0, 0]) }

    assert_equal [2, 4], @out
  end

  def test_an_object_that_exports_a_memory_view
    require_cruby
    require_extension "matrix"
    lib.twice(matrix = ExportedMatrix.new, 6, threads: 6)

    assert_equal [[0, 2, 4], [6, 8, 10]], Kernport.array(matrix).to_a
    assert_refused(/needs int32 elements, got a float32/) { lib.count_up(matrix, threads: 1) }
    assert_equal 0, matrix.open_views
  end

  private

  def require_cruby = RUBY_ENGINE == "ruby" || skip("needs CRuby")

  def require_extension(name)
    Dir.mktmpdir do |folder|
      headers = RbConfig::CONFIG.values_at("rubyhdrdir", "rubyarchhdrdir").map { "-I#{_1}" }
      system("gcc", "-shared", "-fPIC", *headers, "#{__dir__}/#{name}.c", "-o", "#{folder}/#{name}.so", exception: true)
      require "#{folder}/#{name}.so"
    end
  end
end
