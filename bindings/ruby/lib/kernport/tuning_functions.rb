# frozen_string_literal: true

module Kernport
  # The parameters of the functions of kernport_tuning.h, in the groups of Functions.
  #
  # @api private
  module TuningFunctions
    QUICK = {
      kp_tuner_create: %i[uint64 buffer_in pointer],
      kp_tuner_winner: %i[uint64 uint64 pointer pointer],
      kp_tuner_report: %i[uint64 uint64 pointer]
    }.freeze

    BLOCKING = {
      kp_tuner_find: %i[uint64 uint64 buffer_in uint64 pointer],
      kp_tuner_release: %i[uint64],
      kp_search_start: %i[uint64 buffer_in buffer_in uint64 pointer],
      kp_search_release: %i[uint64]
    }.freeze

    WAITING = {
      kp_search_step: %i[uint64 pointer],
      kp_search_expect: %i[uint64 buffer_in uint64]
    }.freeze
  end
  private_constant :TuningFunctions
end
