# frozen_string_literal: true

# Solves a travelling salesman's problem with a genetic algorithm, and draws the best tour. The
# population stays on the device.
require "kernport"
require "optparse"

# Tours, from the shortest to the longest.
class Population
  KERNELS = Kernport.load(File.expand_path("../../../kernels/examples/salesman.cu", __dir__))

  def initialize(places, size, random)
    @random = random
    @sizes = [places.size, size]
    @distances = Kernport.array(places.map { |from| places.map { |to| (from - to).abs } }, :float32)
    @lengths = Kernport.empty(size, :float32)
    @children = Kernport.empty([size, places.size], :uint8)
    KERNELS.shuffle(dice(places.size), @children, *@sizes, threads: size)
    rank
  end

  def evolve
    KERNELS.breed(@tours, dice(6), @children, *@sizes, threads: @lengths.size)
    rank
  end

  def best = @tours[0].to_a
  def shortest = Kernport.std.min(@lengths)
  def mean = Kernport.std.sum(@lengths) / @lengths.size

  private

  def dice(each) = Kernport.std.uniform([@lengths.size, each], :uint32, seed: @random.rand(2**64))

  def rank
    KERNELS.score(@distances, @children, @lengths, *@sizes, threads: @lengths.size, shared: @distances.nbytes)
    @tours = Kernport.std.take(@children, Kernport.std.argsort(@lengths))
  end
end

def draw(places)
  points = places.map { |place| ((place * 560) + Complex(20, 20)).rect.map { _1.round(1) } }
  <<~SVG
    <svg xmlns="http://www.w3.org/2000/svg" width="600" height="600">
    <rect width="600" height="600" fill="white"/>
    <polygon points="#{points.map { _1.join(",") }.join(" ")}" fill="#ddebff" stroke="#1f6feb" stroke-width="2"/>
    #{points.map { |x, y| %(<circle cx="#{x}" cy="#{y}" r="4"/>) }.join("\n")}
    </svg>
  SVG
end

options = { cities: 64, population: 8192, generations: 200, seed: 1, output: "tour.svg" }
OptionParser.new do |parser|
  options.each { |name, usual| parser.on("--#{name} VALUE", usual.class, "default: #{usual}") }
end.parse!(into: options)
abort "--cities is from 3 to 200" unless options[:cities].between?(3, 200) # whose distances fit in shared memory
abort "--population is 1 or more" unless options[:population].positive?

random = Random.new(options[:seed])
places = Array.new(options[:cities]) { Complex(random.rand, random.rand) }
population = Population.new(places, options[:population], random)
options[:generations].times do |generation|
  if (generation % [options[:generations] / 10, 1].max).zero?
    puts format("generation %<generation>5d: shortest %<shortest>.4f, mean %<mean>.4f",
                generation:, shortest: population.shortest, mean: population.mean)
  end
  population.evolve
end
File.write(options[:output], draw(places.values_at(*population.best)))
puts "The best tour is #{population.shortest.round(4)} long, and drawn in #{options[:output]}."
