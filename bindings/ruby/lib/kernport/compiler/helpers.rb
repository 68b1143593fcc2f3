# frozen_string_literal: true

module Kernport
  module Compiler
    # The paragraphs of helpers.cuh. Each defines one name, and uses only those above it.
    module Helpers
      PARAGRAPHS = File.read("#{__dir__}/helpers.cuh").split("\n\n").drop(1).to_h do |text|
        [text.gsub(%r{^//.*}, "")[/(?:using|struct) \K\w+|\w+(?=\()/], text.chomp]
      end.freeze

      # What +code+ needs of them, as C++.
      def self.for(code)
        needed = PARAGRAPHS.reverse_each.with_object([]) do |(name, text), found|
          found.unshift(text) if [code, *found].any?(/\bkp::#{name}\b/)
        end
        needed.empty? ? "" : "namespace kp {\n#{needed.join("\n")}\n}\n"
      end
    end
  end
end
