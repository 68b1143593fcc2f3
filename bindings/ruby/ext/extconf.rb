# frozen_string_literal: true

# Builds the loader, the kernport command and the compiled entry with CMake. They are installed in the gem's extension
# folder, which is all that Bundler's global cache gives a second project.
require "etc"
require "fileutils"

root = File.expand_path("../../..", __dir__)
build = "#{root}/build/package"
[["-S", root, "-B", build, "-DKERNPORT_TESTS=OFF", "-DKERNPORT_ENTRIES=ruby", "-DRUBY=#{RbConfig.ruby}"],
 ["--build", build, "--parallel", Etc.nprocessors.to_s],
 ["--install", build, "--prefix", File.expand_path("kernport_prefix"), "--strip"]].each do |words|
  system("cmake", *words) or abort "cmake #{words[0]} failed. #{root}/docs/installing.md lists what it needs."
end
FileUtils.rm_rf(build)
# RubyGems names the folder in RbConfig, or in later versions to make.
File.write("Makefile", <<~MAKE)
  sitearchdir = #{RbConfig::CONFIG["sitearchdir"]}
  all clean:
  install:
  \tmv kernport_prefix "$(sitearchdir)"
MAKE
