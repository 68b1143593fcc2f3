# frozen_string_literal: true

# Builds a kernel or loads a library, and runs it and a standard kernel.
require "kernport"

abort "it has no compiled entry" unless Kernport.const_get(:Entry)::COMPILED
out = Kernport.zeros(2, :int32)
lib = ARGV[0] ? Kernport.load(ARGV[0]) : Kernport.load("answer.cu", include_dirs: "more headers", defines: { EXTRA: 2 })
lib.answer(out, threads: 2)
out = Kernport.map(out + 1) { |x| x - 1 } if ARGV.empty?
puts [Kernport::VERSION, Kernport.std.sum(out)].join(" ")
