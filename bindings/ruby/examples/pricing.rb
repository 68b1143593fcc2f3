# frozen_string_literal: true

# Prices a call option by Monte Carlo. An Asian one pays on the mean of the prices along its path.
require "kernport"

Option = Struct.new(:spot, :strike, :rate, :volatility, :years, :asian, keyword_init: true)
WORD = (2**64) - 1

# SplitMix64's number for a counter, above 0 and up to 1.
UNIFORM = lambda do |counter|
  bits = ((counter + 1) * 0x9E3779B97F4A7C15) & WORD
  bits = ((bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9) & WORD
  bits = ((bits ^ (bits >> 27)) * 0x94D049BB133111EB) & WORD
  (((bits ^ (bits >> 31)) >> 11) + 1).fdiv(2**53)
end
NORMAL = ->(n) { Math.sqrt(-2 * Math.log(UNIFORM[2 * n])) * Math.cos(2 * Math::PI * UNIFORM[(2 * n) + 1]) }

PAYOFF = lambda do |option, path, steps|
  interval = option.years.fdiv(steps)
  drift = (option.rate - (0.5 * (option.volatility**2))) * interval
  price = option.spot.to_f
  total = (0...steps).sum do |step|
    price *= Math.exp(drift + (option.volatility * Math.sqrt(interval) * NORMAL[(path * steps) + step]))
  end
  [(option.asian ? total / steps : price) - option.strike, 0].max
end

def price(option, paths:, steps:)
  payoffs = Kernport.map(0...paths) { |path| PAYOFF.call(option, path, steps) }
  Math.exp(-option.rate * option.years) * payoffs.sum / paths
end

if $PROGRAM_NAME == __FILE__
  { "European" => false, "Asian" => true }.each do |name, asian|
    option = Option.new(spot: 100, strike: 105, rate: 0.03, volatility: 0.2, years: 1, asian:)
    puts "#{name}: #{price(option, paths: 200_000, steps: 12).round(2)}"
  end
end
