# frozen_string_literal: true

# Builds the loader, the kernport command and the compiled entry into the gem, with CMake.
require "etc"
require "fileutils"

root = File.expand_path("../../..", __dir__)
build = "#{root}/build/package"
[["-S", root, "-B", build, "-DKERNPORT_TESTS=OFF", "-DKERNPORT_ENTRIES=ruby", "-DRUBY=#{RbConfig.ruby}"],
 ["--build", build, "--parallel", Etc.nprocessors.to_s],
 ["--install", build, "--prefix", "#{root}/bindings/ruby/prefix", "--strip"]].each do |words|
  system("cmake", *words) or abort "cmake #{words[0]} failed. #{root}/docs/installing.md lists what it needs."
end
FileUtils.rm_rf(build)
File.write("Makefile", "all install clean:\n") # which RubyGems goes on to run
