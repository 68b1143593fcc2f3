# frozen_string_literal: true

# Writes a Ruby block of two Integers and two Floats from a seed. Its Integers stay within 64 bits, and its Floats use
# only operations that are rounded exactly, so a kernel must give the very numbers that Ruby does.
class RandomBlock
  LIMIT = 10_000 # of a variable, an argument and an operand
  INTEGERS = [
    "(I + I)", "(I - I)", "(I * I % 9973)", "(I / Z)", "(I % Z)", "I.remainder(Z)", "I.div(Z)", "I.divmod(Z)[1]",
    "(I & I)", "(I | I)", "(I ^ I)", "(~I)", "(-I)", "I.abs", "(I >> S)", "((I << S) % 8191)", "(I**2 % 9001)",
    "(I**(I % 4) % 7919)", "I.succ", "I.gcd(I)", "I.bit_length", "I[S]", "(I <=> I)", "[I, I].min", "[I, I, I].max",
    "I.clamp(-50, 70)", "I.clamp(..9)", "(B ? I : I)", "(if B then I elsif B then I else I end)", "(I && I)",
    "(I || I)", "(case I when 0, 1 then I when 2..40, ...-300 then I else I end)", "(case when B then I else I end)",
    "(S..S).sum { |NEW| I }", "(0...S).step(2).sum", "twice.call(I, F)", "halve.(I)", "table[I % 5]", "table[-2]",
    "F.clamp(-999.0, 999.0).round", "F.clamp(-999.0, 999.0).floor", "F.clamp(-999.0, 999.0).ceil",
    "F.clamp(-999.0, 999.0).to_i", "(V = I % 997)", "((I % 999 * 0x1234567 + I) * -0x7654321 >> 50)",
    "(I * 2**40 / Z >> 40)"
  ].freeze
  FLOATS = [
    "(F + F)", "(F - F)", "(F * F)", "(F / F)", "(F + I)", "(I - F)", "(F * I)", "(F / Z)", "(I / F)", "I.to_f",
    "I.fdiv(Z)", "(F % 2.5)", "(F % -3)", "(I % 1.5)", "F.abs", "(-F)", "(F**2)", "Math.sqrt(F.abs + 1)", "(B ? F : F)",
    "(B ? F : I).to_f", "F.clamp(-2.0, 3.5)", "(W = F)", "F.clamp(-999.0, 999.0).divmod(0.75).last"
  ].freeze
  BOOLEANS = [
    "(I < I)", "(I >= I)", "(I == I)", "(I != I)", "(F <= F)", "(F > I)", "(B && B)", "(B || B)", "(!B)", "(B ^ B)",
    "I.even?", "I.odd?", "I.zero?", "F.positive?", "F.negative?", "I.between?(-20, 300)", "(-9...9).cover?(I)",
    "F.finite?"
  ].freeze
  STATEMENTS = [
    "V = I % 9973", "V = (V + I) % 9973", "W = F", "W += F", "W *= 0.5", "V, V = V, I % 997", "V /= Z", "V %= Z",
    "V = I % 997 if B", "W = F unless B", "if B\nBODY\nelse\nBODY\nend",
    "case I % 3\nwhen 0 then BODY\nwhen 1 then BODY\nend", "S.times do |NEW|\nLOOP\nend",
    "S.upto(S) do |NEW|\nLOOP\nend", "S.downto(-1) do |NEW|\nLOOP\nend",
    "S.step(S, Z.clamp(-2, 3)) do |NEW|\nLOOP\nend", "(S...7).each do |NEW|\nLOOP\nend",
    "COUNT = 0\nwhile (COUNT += 1) < S\nLOOP\nend", "COUNT = c % 7\nuntil COUNT <= 0\nCOUNT -= 1\nLOOP\nend",
    "COUNT = 0\nloop do\nbreak if (COUNT += 1) > 3\nLOOP\nend", "0.5.step(S, 0.7) { |u| W += u }", "B and V += 1"
  ].freeze

  # The lambdas and the Array that the blocks use are made beside them.
  def initialize(seed)
    @random = Random.new(seed)
    @counters = []
    @serial = 0
  end

  def text
    <<~RUBY
      table = [3, -1, 4, -1, 5]
      halve = ->(n) { n.negative? ? -(-n / 2) : n / 2 }
      twice = lambda do |n, f|
        return n if f > 1.0
        3.times { |k| return k if (n + k) % 5 == 0 }
        halve[n] * 2
      end
      proc do |a, b, x, y|
        c, z = a - 7, 0.25
        #{Array.new(4) { statement(2) }.join("\n")}
        next [#{integer(1)}, z] if #{boolean(1)} && a.odd?
        [#{integer(3)} + a + b + c, #{float(3)} + x + y + z]
      end
    RUBY
  end

  private

  def pick(choices) = choices.sample(random: @random)

  # Each is made small again, so that no operation on two can overflow.
  def integer(depth)
    return pick(["a", "b", "c", *@counters, @random.rand(0..9).to_s, "(#{@random.rand(-99..99)})"]) if depth <= 0

    fill(pick(INTEGERS), depth - 1).then { _1.include?("**") || depth.even? ? "(#{_1}).remainder(#{LIMIT})" : _1 }
  end

  def float(depth)
    depth <= 0 ? pick(["x", "y", "z", "(#{@random.rand(-40..40) / 8.0})"]) : fill(pick(FLOATS), depth - 1)
  end

  def boolean(depth) = fill(pick(depth <= 0 ? BOOLEANS.grep_v(/\bB\b/) : BOOLEANS), depth - 1)
  def statement(depth) = fill(pick(depth <= 0 ? STATEMENTS.grep_v(/BODY|LOOP/) : STATEMENTS), depth)

  def fill(form, depth)
    outer = @counters
    own = "n#{@serial += 1}"
    text = form.gsub(/\b[A-Z]+\b/) { |slot| %w[NEW COUNT].include?(slot) ? counter(own) : part(slot, depth) }
    text.tap { @counters = outer }
  end

  def counter(name) = name.tap { @counters |= [name] }

  def part(slot, depth)
    case slot
    when "I", "F", "B"
      send({ "I" => :integer, "F" => :float, "B" => :boolean }[slot], @random.rand(0..depth.clamp(0..)))
    when "Z" then "(#{integer(0)} | 1)"
    when "S" then "(#{integer(0)} % 7)"
    when "V", "W" then pick(slot == "V" ? %w[a b c] : %w[x y z])
    when "BODY" then statement(depth - 1)
    else [statement(depth - 1), "#{pick(%w[next break])} if #{boolean(0)}", statement(depth - 1)].join("\n")
    end
  end
end
