# frozen_string_literal: true

require "fileutils"
require "tmpdir"
require_relative "support"

class ReloadTest < Minitest::Test
  include Support

  def setup
    @folder = Dir.mktmpdir
    install(1)
  end

  def teardown = FileUtils.remove_entry(@folder)
  def path = "#{@folder}/plugin.so"
  def out = @out ||= ints(0, 0)

  def install(version, number = "int")
    built = Kernport.load("#{TESTS}/kernels/plugin.cu", defines: { VERSION: version, NUMBER: number }) do
      _1.info[:path]
    end
    FileUtils.cp(built, path)
  end

  def child?
    Dir["/proc/[0-9]*/status"].any? do |status|
      File.binread(status).include?("\nPPid:\t#{Process.pid}\n")
    rescue SystemCallError
      false # it has ended
    end
  end

  def test_handles_and_bound_launches_run_the_new_code
    lib = Kernport.load(path)
    kernel = lib[:answer]
    bound = kernel.bind(out, 20, threads: 1)
    launches = [-> { kernel.call(out, 20, threads: 1) }, -> { lib.answer(out, 20, threads: 1) }, -> { bound.call }]
    [1, 2, 1].each do |version|
      install(version)
      lib.reload
      (launches * 2).each do |launch|
        out.fill(0)
        launch.call

        assert_equal [version, (20 * version) - 1], out.to_a
      end
    end
  end

  def test_on_load_sets_the_variables_and_the_old_buffers_raise
    offsets = [5, 6]
    lib = Kernport.load(path, on_load: ->(fresh) { fresh.globals[:offset].write([offsets.shift]) })
    old = lib.globals[:offset]

    assert_equal [5], old.to_a
    lib.reload.answer(out, 0, threads: 1)

    assert_equal [1, 6], out.to_a
    assert_refused(/before its library was reloaded/) { old.to_a }
  end

  def test_a_broken_file_leaves_the_old_version_in_service
    lib = Kernport.load(path)
    File.truncate(path, 5000)

    assert_refused(/the old version stays in service: it is truncated/, Kernport::LibraryError) { lib.reload }
    lib.answer(out, 3, threads: 1)

    assert_equal [1, 2], out.to_a
  end

  def test_arguments_by_name_follow_their_parameters
    text = "__global__ void f(int* out, %s) { *out = a; }"
    File.write(source = "#{@folder}/a.cu", format(text, "int a, int b"))
    lib = Kernport.load(source)
    kernel = lib[:f]
    File.write(source, format(text, "int b, int a"))
    lib.reload
    kernel.call(out, a: 1, b: 2, threads: 1)

    assert_equal 1, out.to_a[0]
  end

  def test_other_threads_run_while_a_signature_looks_for_an_instance_that_has_gone
    text = "template <class T> __global__ void f(T* out) { static_assert(sizeof(T) == %d); }"
    File.write(source = "#{@folder}/a.cu", format(text, 4))
    lib = Kernport.load(source)
    kernel = lib["f<int>"]
    File.write(source, format(text, 8))
    lib.reload
    asking = Thread.new { kernel.signature }
    saw_the_compiler = false
    saw_the_compiler ||= child? until asking.join(0.01)

    assert_equal ["f<int>(int* out)", true], [asking.value, saw_the_compiler]
  end

  def test_a_bound_launch_holds_the_signature_and_a_kernel_follows_it
    lib = Kernport.load(path)
    kernel = lib[:answer]
    bound = kernel.bind(out, 3, threads: 1)
    install(2, "float")

    assert_refused(/a bound launch relies on/, Kernport::LibraryError) { lib.reload }
    bound.free
    lib.reload
    { 3 => 5, 2.5 => 4 }.each do |x, expected|
      kernel.call(out, x, threads: 1)

      assert_equal [2, expected], out.to_a
    end
    assert_equal "answer(int* out, float x)", kernel.signature
  end

  def test_a_kernel_that_has_followed_a_new_signature_takes_the_entry_again
    kernel = (lib = Kernport.load(path))[:answer]
    install(2, "float")
    GC.disable
    kernel.call(out, 3, threads: 1)
    lib.reload
    kernel.call(out, 3, threads: 1)

    assert_entry_spares(:general_call) { kernel.call(out, 2.5, threads: 1) }
    assert_equal [2, 4], out.to_a
  ensure
    GC.enable
  end
end
