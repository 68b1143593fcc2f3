#include "library/build.hpp"

#include "device/releases.hpp"
#include "model/class_vectors.hpp"
#include "support/text.hpp"

namespace kp {

Build::Build(fs::path path, std::string bytes)
    : path_(std::move(path)), object_(std::make_shared<SharedObject>(path_, std::move(bytes))) {
  const kp_module* module = object_->module();
  take(list_stubs(module, MappedMemory()));
}

Build::Build(fs::path path, CodeImage::Loaded loaded)
    : path_(std::move(path)),
      image_(std::move(loaded.image)),
      description_(std::move(loaded.description)) {
  take(std::move(loaded.listing));
}

std::shared_ptr<Build> Build::copy() const {
  const auto made = image_ ? std::make_shared<Build>(path_, image_->read_again(description_))
                           : std::make_shared<Build>(path_, bytes());
  made->sources_ = sources_;
  return made;
}

void Build::take(Listing listing) {
  std::error_code no_file;
  const auto written = fs::last_write_time(path_, no_file);
  sources_ = no_file ? std::make_shared<checking::Sources>()
                     : std::make_shared<checking::Sources>("", written);
  provenance_ = std::move(listing.provenance);
  const auto flag = std::make_shared<std::atomic<bool>>(false);
  for (Listing::Item& item : listing.kernels) {
    auto& list = item.signature.template_head().empty() ? kernels_ : templates_;
    const Signature& signature = list.emplace_back(*this, std::move(item), flag).signature();
    add_type(signature.result);
    for (const Parameter& parameter : signature.parameters) add_type(parameter);
  }
  for (Listing::Item& item : listing.variables) {
    if (item.signature.unlisted) {
      unlisted_variables_.emplace_back(*this, std::move(item), flag);
    } else {
      add_type(variables_.emplace_back(*this, std::move(item), flag).signature().result);
    }
  }
  for (const Type* type : listing.types) add_type(type);
}

/// A vector of GLM or Eigen also goes by its typedef, since nobody writes its full name.
void Build::add_type(const Parameter& typed) {
  const Type* type = typed.type;
  add_type(type);
  if (type && type->kind == Kind::pointer) type = type->element;
  if (!type || !is_class_vector(*type)) return;
  for (const std::string& word : split(typed.spelling, " *")) {
    if ((word.starts_with("glm::") || word.starts_with("Eigen::")) &&
        word.find('<') == std::string::npos)
      types_.try_emplace(word, type);
  }
}

void Build::add_type(const Type* type) {
  if (!type) return;
  if (type->is_float8()) types_.try_emplace(type->cuda_name, type);
  const bool own = type->kind == Kind::record || type->kind == Kind::opaque ||
                   type->kind == Kind::enumeration ||
                   (type->kind == Kind::array && !type->name.ends_with(']'));
  if (own && !types_.try_emplace(type->name, type).second) return;
  if (type->kind == Kind::pointer && type->element->kind == Kind::pointer)
    types_.try_emplace(type->element->name, type->element);
  add_type(type->element);
  for (const Member& member : type->members) add_type(member.type);
}

std::set<Device*> Build::devices() const {
  std::set<Device*> used;
  for (const Kernel& kernel : kernels_) kernel.list_devices(used);
  for (const Kernel& variable : variables_) variable.list_devices(used);
  return used;
}

Build::~Build() {
  constexpr size_t code_size = size_t{16} << 20U;  // a guess, with its share of the driver
  const std::set<Device*> used = devices();
  kernels_.clear();  // their shortcuts end first
  // On a device that is not asynchronous, a launch holds this build until it ends.
  for (Device* device : used) {
    if (device->is_asynchronous())
      releases::after_all(*device, code_size, [object = object_, image = image_] {});
  }
}

}  // namespace kp
