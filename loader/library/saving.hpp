#pragma once

#include "library/revision.hpp"

/// A revision as bytes that another process can load with no source, compiler or command.
///
/// They are `saved_magic`, the digest of the rest, and CBOR:
///     {"format": 1, "label", "version", "found": {name: {"version", "kernels": [index]}}}
/// A build is {"code"}, and for an image also "description", as `kernport describe` prints it.
/// Each of "found" that shares the first's image has no "code".
namespace kp {

inline constexpr std::string_view saved_magic = "KERNPORT";

std::string save(Revision& revision);
/// Fails with a LibraryError if the bytes are damaged, or of a later format.
std::shared_ptr<Revision> restore(std::string_view bytes, Revision::LoadAgain load_again);

}  // namespace kp
