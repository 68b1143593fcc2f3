# frozen_string_literal: true

module SGC
  module Core
    # Keeps the host memory of a context's queued copies alive until they have run.
    class Loans
      DISABLE_TIMING = 2

      def initialize
        @loans = []
        @lock = Mutex.new
      end

      # Holds +memory+ until the work that is in the stream now is done.
      def lend(api, memory, stream)
        collect(api)
        event = api.get(:pointer, :cuEventCreate, DISABLE_TIMING)
        recorded = api.try(:cuEventRecord, event, stream).zero?
        # Another context's stream takes no event of this one.
        api.call(:cuStreamSynchronize, stream) unless recorded
        @lock.synchronize { @loans << [event, memory] }
      end

      def collect(api)
        @lock.synchronize do
          done, @loans = @loans.partition { |event, _| api.try(:cuEventQuery, event) != Status::NOT_READY }
          done.each { |event, _| api.try(:cuEventDestroy_v2, event) }
        end
      end
    end
  end
end
