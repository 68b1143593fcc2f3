# frozen_string_literal: true

require_relative "../../../sgc/lib/memory"
