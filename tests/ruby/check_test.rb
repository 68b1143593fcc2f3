# frozen_string_literal: true

require_relative "support"

class CheckTest < Minitest::Test
  include Support

  def lib = LIBRARIES["checked.cu"]
  def finding(&) = assert_raises(Kernport::CheckError, &).findings.first.values_at(:kind, :what, :index, :length)

  def test_a_clean_check_changes_nothing_and_tells_what_was_checked
    buffer = ints(1, 2)
    numbers = [1, 2]
    report = lib[:put].check(buffer, index: 1, threads: 1)
    lib[:number].check(numbers)

    assert_equal [%w[out-of-bounds misaligned const-write race uninitialized sync], []], [report.checks, report.omitted]
    assert_equal [[1, 2], [1, 2]], [buffer.to_a, numbers]
  end

  def test_findings_are_hashes_that_outlast_marshal
    error = assert_raises(Kernport::DeviceError) { lib[:collide].check([0], threads: 2) }
    race = error.findings.first

    assert_equal ["race", "collide", "out", [0, 0, 0]], race.values_at(:kind, :kernel, :what, :block)
    assert_includes File.readlines(race[:file])[race[:line] - 1], "void collide"
    assert_equal [[0, 0, 0], [1, 0, 0]], [race[:thread], race[:other][:thread]].sort
    assert_equal error.findings, Marshal.load(Marshal.dump(error)).findings
    refute_predicate error, :fatal?
  end

  def test_kinds_are_chosen
    assert_equal %w[out-of-bounds sync], lib[:collide].checker("sync", :out_of_bounds).call([0], threads: 2).checks
    assert_equal("race", finding { lib[:collide].checker(:race).call([0], threads: 2) }.first)
    assert_refused(/"racy" is not a kind/) { lib[:collide].checker(:racy).call([0], threads: 2) }
  end

  def test_a_host_function_is_checked
    assert_equal(["out-of-bounds", "out", 2, 2], finding { lib[:number_all].check([0, 0], 3, "x", nil) })
  end

  def test_the_variable_checks_each_launch
    ENV["KERNPORT_CHECK"] = "1"
    Kernport.device("cpu") do
      put = Kernport.load("#{TESTS}/kernels/checked.cu")[:put]
      view = ints(0, 0, 0)[0...2]
      put.call(view, 1, threads: 1)
      graph = Kernport.graph { put.call(view, 2, threads: 1) }

      assert_equal [0, 7], view.to_a
      [-> { put.call(view, 2, threads: 1) }, put.bind(view, 2, threads: 1), graph.method(:launch)].each do |launch|
        assert_equal(["out-of-bounds", "out", 2, 2], finding { launch.call })
      end
    end
  ensure
    ENV.delete("KERNPORT_CHECK")
  end
end
