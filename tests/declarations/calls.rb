# frozen_string_literal: true

# Prints, for each call, whether RBS's own checker finds it in the signatures of declared.cu.
require "kernport"
require "rbs"
require "rbs/test"

loader = RBS::EnvironmentLoader.new
ARGV.each { loader.add(path: Pathname(_1)) }
builder = RBS::DefinitionBuilder.new(env: RBS::Environment.from_loader(loader).resolve_type_names)
name = RBS::TypeName.new(name: :Library, namespace: RBS::Namespace.parse("::DeclaredKernels"))
methods = builder.build_instance(name).methods
checker = RBS::Test::TypeCheck.new(self_class: Object, builder:, sample_size: 100, unchecked_classes: [])

x = Kernport.zeros(1, :float32)
params = { gain: 1.5, bias: 2 }
keywords = { lambda: 1, end: 2, restrict: 3 }
{
  "by position" => [:scale, x, params, 1, { threads: 1 }],
  "by name" => [:scale, [1.0], { n: 1, params:, grid: [1, 1], block: 1 }],
  "a default" => [:normalise, x, { axis: 1, threads: 1 }],
  "an overload" => [:pick, x, 1.5, { threads: 1 }],
  "keywords" => [:def, x, 1, 2, { self: 3, end: 4, restrict: 5, Mode: keywords }],
  "a misspelt kernel" => [:scael, x, params, 1, { threads: 1 }],
  "a real for an integer" => [:scale, x, params, 1.5, { threads: 1 }],
  "a misspelt field" => [:scale, x, { gian: 1.5, bias: 2 }, 1, { threads: 1 }],
  "a missing argument" => [:scale, x, params, { threads: 1 }]
}.each do |label, (method, *arguments)|
  method_call = RBS::Test::ArgumentsReturn.return(arguments:, value: nil)
  call = RBS::Test::CallTrace.new(method_name: method, method_call:, block_calls: [], block_given: false)
  fits = methods[method]&.method_types&.any? { checker.method_call(method, _1, call, errors: []).empty? }
  puts "#{label}: #{fits ? "fits" : "refused"}"
end
