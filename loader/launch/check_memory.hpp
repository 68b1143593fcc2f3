#pragma once

#include <set>

#include "launch/frame.hpp"
#include "launch/region_copies.hpp"
#include "library/check_build.hpp"
#include "memory/address_book.hpp"

namespace kp {

/// Moves a call to a CPU device: copies all that its arguments and its library's variables lead
/// to, and puts the copies' addresses into its frame and into the copies themselves.
class CheckMemory {
 public:
  /// Fails with an ArgumentError for an argument that points to what cannot be copied.
  CheckMemory(const Signature& signature, Frame& frame,
              const std::vector<CheckBuild::Variable>& variables, Stream& cpu);

  [[nodiscard]] uint64_t moved(uint64_t address) const {
    return reinterpret_cast<uint64_t>(copies_.moved(address));
  }
  /// Each is a phrase for what a stored pointer leads to, and could not be copied.
  [[nodiscard]] const std::set<std::string>& omitted() const { return omitted_; }

 private:
  /// A word of the frame or of an original, and what its copy is to hold.
  struct Patch {
    enum class Meaning : uint8_t { address, texture, itself };

    std::byte* in_frame = nullptr;
    uint64_t in_original = 0;
    uint64_t value = 0;
    Meaning meaning = Meaning::address;
  };

  void follow_parameter(size_t index);
  void follow_elements(const Buffer& buffer, const CheckBuild::Variable* variable);
  /// Takes what the part of a value at `bytes` leads to. False if it is a pointer or a texture
  /// whose target is unknown.
  bool follow(const std::byte* bytes, const Type& type, Patch place);
  /// For a word that may be a mere number: null unless it is in memory whose address is public.
  SharedBuffer exposed_buffer_at(uint64_t word);
  void take(const SharedBuffer& buffer);
  const AddressBook& book();

  const Signature& signature_;
  Frame& frame_;
  const std::vector<CheckBuild::Variable>& variables_;
  Stream& cpu_;
  RegionCopies copies_;
  std::optional<AddressBook> book_;
  std::set<const Buffer*> taken_;
  std::vector<SharedBuffer> unfollowed_;
  std::vector<Patch> patches_;
  std::set<std::string> omitted_;
};

}  // namespace kp
