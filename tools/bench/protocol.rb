# frozen_string_literal: true

# A Ruby worker's side of the protocol that workers.py describes.
module Protocol
  # The block gets a contender's name and the count, and gives the seconds and whether it was right.
  def self.serve
    $stdout.sync = true
    $stdin.each_line do |line|
      name, count = line.split
      seconds, right = yield name, Integer(count)
      puts "#{seconds} #{right ? "right" : "wrong"}"
    end
  end

  # The seconds that the block takes, and its value.
  def self.time
    start = Process.clock_gettime(Process::CLOCK_MONOTONIC)
    value = yield
    [Process.clock_gettime(Process::CLOCK_MONOTONIC) - start, value]
  end
end
