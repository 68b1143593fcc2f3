# frozen_string_literal: true

module SGC
  # The driver's errors, and the enum of their numbers.
  module CU
    # The errors of the driver API, in groups such as CUDeviceError.
    module Error
      # The root of them all.
      class CUStandardError < RuntimeError
      end

      # Also stands for each error of a newer driver that has no class here.
      class CUUnknownError < CUStandardError
      end
    end

    groups = {
      Device: { DeviceNotInitialized: 3, DeviceDeinitialized: 4, NoDevice: 100, InvalidDevice: 101 },
      Map: { MapFailed: 205, UnMapFailed: 206, ArrayIsMapped: 207, AlreadyMapped: 208, NotMapped: 211,
             NotMappedAsArray: 212, NotMappedAsPointer: 213 },
      Context: { InvalidContext: 201, ContextAlreadyCurrent: 202, ContextAlreadyInUse: 216, UnsupportedLimit: 215,
                 PrimaryContextActive: 708, ContextIsDestroyed: 709 },
      Launch: { LaunchFailed: 719, LaunchOutOfResources: 701, LaunchTimeout: 702, LaunchIncompatibleTexturing: 703 },
      Parameter: { InvalidValue: 1, InvalidHandle: 400 },
      Memory: { OutOfMemory: 2 },
      PeerAccess: { PeerAccessAlreadyEnabled: 704, PeerAccessNotEnabled: 705 },
      Library: { SharedObjectSymbolNotFound: 302, SharedObjectInitFailed: 303 },
      Hardware: { ECCUncorrectable: 214 },
      File: { NoBinaryForGPU: 209, FileNotFound: 301, InvalidSource: 300, InvalidImage: 200 },
      Reference: { ReferenceNotFound: 500 },
      Profiler: { ProfilerDisabled: 5, ProfilerNotInitialized: 6, ProfilerAlreadyStarted: 7,
                  ProfilerAlreadyStopped: 8 },
      Other: { AlreadyAcquired: 210, NotReady: 600, OperatingSystem: 304 }
    }
    c_names = { DeviceNotInitialized: :NotInitialized, DeviceDeinitialized: :Deinitialized, UnMapFailed: :UnmapFailed,
                ReferenceNotFound: :NotFound }

    Core::DRIVER_ERRORS = groups.each_with_object({ 999 => Error::CUUnknownError }) do |(group, members), errors|
      parent = Error.const_set("CU#{group}Error", Class.new(Error::CUStandardError))
      members.each { |name, status| errors[status] = Error.const_set("CU#{name}Error", Class.new(parent)) }
    end.freeze

    statuses = groups.values.reduce(:merge).merge(Unknown: 999).transform_keys(c_names)
    CUResult = Core::Enum.define(**Core::Status.members(statuses))
  end
end
