# frozen_string_literal: true

require "open3"
require "tmpdir"
require_relative "blocks_support"

# Finding the text of a block, however it is written and wherever it is.
class BlockTextTest < Minitest::Test
  include BlocksSupport

  def ruby(*words, input: "")
    output, errors, status = Open3.capture3(RbConfig.ruby, *words, stdin_data: input)

    assert_predicate status, :success?, errors
    output
  end

  def in_file(name, text)
    Dir.mktmpdir { |folder| yield File.join(folder, name).tap { File.binwrite(_1, text) } }
  end

  def test_each_way_to_write_one
    blocks = [proc { _1 + 1 }, proc { _1 + 2 }, -> { _1 + 3 }, ->(x) { x + 4 },
              lambda { |x| return x + 5 }, proc { it + 6 }, :abs] # rubocop:disable Style/Lambda

    assert_equal([-9, -8, -7, -6, -5, -4, 10], blocks.map { |block| Kernport.map([-10], &block).item })
    assert_equal 6, Kernport.map([2], [3]) { _2 * _1 }.item
    assert_refused("written out", Kernport::CompileError) { Kernport.map([1], &method(:ints)) }
  end

  def test_names_that_mean_something_in_cuda
    int = 2
    größe = 3 # rubocop:disable Naming/AsciiIdentifiers
    exp = 1

    assert_in_delta 7 * Math::E, Kernport.map([1]) { |new| ((new * int * größe) + exp) * Math.exp(exp) }.item # rubocop:disable Naming/AsciiIdentifiers
  end

  def test_a_variable_that_is_made_after_the_block_is_not_captured
    block = proc { |x| (later = x + 1) * later }
    later = 10

    assert_equal 90, Kernport.map([2], &block).item * later
  end

  def test_files_as_they_are_saved
    text = "\xEF\xBB\xBF$é = proc { |x| # caf\xE9\r\n  x + 1\r\n}\r\n"
    in_file(%(a "b" $(c) \\ é\n.rb), text) do |path|
      load path

      assert_equal 3, Kernport.map([2], &$é).item # rubocop:disable Style/GlobalVars
    end
  end

  def test_a_file_that_has_changed_is_refused
    text = "Thread.current[:block] = proc { |x, y|\n  if x > 1 && y < 2.5 then [x, y].min else y - x end\n}"
    { "y - x" => "x - y", "min" => "max", "&&" => "||", "2.5" => "3.5", "> 1" => "> 0", "if" => "unless",
      "Th" => "\nTh" }.each do |old, new|
      in_file("edited.rb", text) do |path|
        load path
        File.write(path, text.sub(old, new))

        assert_refused("its file has changed", Kernport::CompileError) { Kernport.kernel(&Thread.current[:block]) }
      end
    end
  end

  def test_irb
    lines = ['require "kernport"', "gain = 3", "x = Kernport.map([1, 2]) do |v|", "  v * gain", "end",
             "p [Kernport.map(x) { _1 + 1 }.to_a, Kernport.map(x) { _1 - 1 }.to_a]"]

    assert_includes ruby("-rirb", "-e", "IRB.start", "--", "-f", "--nocolorize", input: "#{lines.join("\n")}\n"),
                    "[[4, 7], [2, 5]]"
  end

  def test_the_command_line_and_eval
    script = ["x = [1]", "print Kernport.map(x) { _1 + 1 }.item",
              "begin; eval('Kernport.map(x) { 3 }'); rescue => e; print e; end"]

    assert_match(/\A2.*keep_script_lines/, ruby("-rkernport", *script.flat_map { ["-e", _1] }))
  end

  def test_under_coverage
    text = "print(Kernport.map([1, 5]) { |x| y = 0; y += 1 while y < x; " \
           "case x when 1 then 7 else x > 2 && y > 1 ? y : 0 end }.to_a)"
    in_file("covered.rb", text) do |path|
      assert_equal "[7, 5]", ruby("-rkernport", "-rcoverage", "-e", "Coverage.start(:all); load ARGV[0]", path)
    end
  end
end
