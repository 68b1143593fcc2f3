#include "declarations/described_library.hpp"

#include <nlohmann/json.hpp>

#include "declarations/target_names.hpp"
#include "generate/c_text.hpp"
#include "generate/direct_stubs.hpp"
#include "model/signature.hpp"
#include "support/elf.hpp"
#include "support/lists.hpp"
#include "toolchain/loader.hpp"

namespace kp {
namespace {

using Json = nlohmann::ordered_json;

const std::map<std::string, uint32_t> kinds_by_name{
    {"void", KP_TYPE_VOID},          {"bool", KP_TYPE_BOOL},         {"int", KP_TYPE_SIGNED},
    {"uint", KP_TYPE_UNSIGNED},      {"float", KP_TYPE_FLOAT},       {"pointer", KP_TYPE_POINTER},
    {"stream", KP_TYPE_STREAM},      {"bfloat", KP_TYPE_BFLOAT},     {"complex", KP_TYPE_COMPLEX},
    {"enum", KP_TYPE_ENUM},          {"array", KP_TYPE_ARRAY},       {"struct", KP_TYPE_STRUCT},
    {"opaque", KP_TYPE_OPAQUE},      {"named", KP_TYPE_NAMED},       {"texture", KP_TYPE_TEXTURE},
    {"surface", KP_TYPE_SURFACE},    {"integer", any_integer},       {"unknown", any_bytes},
    {"float8_e4m3", KP_TYPE_STRUCT}, {"float8_e5m2", KP_TYPE_STRUCT}};

/// kp_dtype_define takes no address, so a uint64 stands for each.
Json layout_of(Json type) {
  if (type.at("kind") == "pointer" || type["kind"] == "texture" || type["kind"] == "surface")
    return {{"name", "uint64"}, {"kind", "uint"}, {"size", sizeof(uint64_t)}};
  type.erase("dtype");
  if (type.contains("element")) type["element"] = layout_of(type["element"]);
  if (!type.contains("members")) return type;
  for (Json& member : type["members"]) {
    if (member.contains("type")) member["type"] = layout_of(member["type"]);
  }
  return type;
}

class DescriptionReader {
 public:
  explicit DescriptionReader(DescribedLibrary& library) : library_(library) {}

  SharedType type(const Json& json) {
    SharedType& known = types_[json.at("dtype")];
    if (known) return known;
    TypeInfo made{kinds_by_name.at(json.at("kind")), json.at("size")};
    made.name = json.at("name");
    if (json.contains("element")) made.element = type(json["element"]);
    for (const Json& member : json.value("members", Json::array())) {
      const bool field = member.contains("type");
      made.members.push_back({member.at("name"), field ? type(member["type"]) : nullptr,
                              member.at(field ? "offset" : "value")});
    }
    if (made.kind == KP_TYPE_POINTER)
      made.read_only = made.name != json["element"].at("name").get<std::string>() + "*";
    if (made.kind == KP_TYPE_ARRAY && made.name.ends_with(']')) made.name.clear();
    if (const kp_dtype dtype = json["dtype"]; dtype != KP_BYTES && dtype <= last_built_in) {
      const char* cuda_name = type_of_dtype(dtype).cuda_name;
      if (cuda_name) made.name = cuda_name;
      if (is_float8(made)) made.members = {{float8_field, share({KP_TYPE_UNSIGNED, 1}), 0}};
    }
    known = share(made);
    library_.layouts[known.get()] = layout_of(json).dump();
    return known;
  }

  DescribedFunction function(const Json& json) {
    DescribedFunction made;
    made.name = json.at("name");
    made.host = json.at("host");
    made.signature = json.at("signature");
    Signature plain(made.name);
    for (const Json& each : json.at("parameters")) {
      made.parameters.push_back(parameter(each));
      made.optional.push_back(each.at("optional"));
      made.by_name.push_back(each.at("by_name"));
      plain.parameters.push_back({"", each.at("spelling")});
    }
    made.overload_name = plain.text_without_names();
    if (json.contains("returns")) made.result = parameter(json["returns"]);
    return made;
  }

 private:
  ParameterInfo parameter(const Json& json) {
    ParameterInfo made{json.at("name"), json.at("spelling")};
    if (json.at("dtype").is_null()) return made;
    // These have no values, so LOADER(kp_dtype_describe) refuses them.
    const bool is_bare =
        json.at("kind") == "stream" || json["kind"] == "void" || json["kind"] == "named";
    made.type = is_bare ? share({kinds_by_name.at(json["kind"]), json.at("size")})
                        : type(Json::parse(loader_text(LOADER(kp_dtype_describe),
                                                       json["dtype"].get<kp_dtype>())));
    if (json.contains("alignment"))
      library_.alignments[made.type->element.get()] = json["alignment"];
    return made;
  }

  DescribedLibrary& library_;
  std::map<kp_dtype, SharedType> types_;
};

/// Empty for a file that is not ELF.
std::set<std::string> exported_symbols(const fs::path& file) {
  std::string bytes = read_file(file);
  const ElfFile elf(bytes);
  std::set<std::string> names;
  if (!elf.get()) return names;
  for (const ElfFile::Symbol& symbol : elf.symbols(SHT_DYNSYM)) {
    if (symbol.section != SHN_UNDEF) names.insert(symbol.name);
  }
  return names;
}

std::string library_identifier(const fs::path& given) {
  std::string stem = given.filename();
  stem.resize(std::min(stem.find('.'), stem.size()));
  if (stem.starts_with("lib") && given.filename().string().find(".so") != std::string::npos)
    stem.erase(0, 3);
  for (char& c : stem) c = std::isalnum(static_cast<unsigned char>(c)) != 0 ? c : ' ';
  stem = identifier_of(stem);
  return !stem.empty() && std::isalpha(static_cast<unsigned char>(stem[0])) != 0 ? stem
                                                                                 : "lib" + stem;
}

}  // namespace

DescribedLibrary::DescribedLibrary(const fs::path& given, const fs::path& file,
                                   const std::string& description)
    : file_name(given.filename()), identifier(library_identifier(given)) {
  const Json json = Json::parse(description);
  DescriptionReader reader(*this);
  for (const auto& [name, type] : json.at("types").items()) types[name] = reader.type(type);
  for (const auto& [name, spelling] : json.at("globals").items()) variables.push_back(name);
  templates = json.value("templates", Strings());
  const bool is_source = given != file;
  may_add_names = is_source && !templates.empty();

  std::vector<DescribedFunction> all;
  for (const Json& each : json.at("kernels")) all.push_back(reader.function(each));
  std::vector<const KernelInfo*> infos;
  for (const DescribedFunction& each : all) infos.push_back(&each);
  const std::vector<Strings> identifiers = function_identifiers(infos);
  const std::set<std::string> exported = exported_symbols(file);
  for (size_t index = 0; index < all.size(); ++index) {
    if (json["kernels"][index].at("devices").empty()) continue;
    DescribedFunction& function = functions.emplace_back(std::move(all[index]));
    function.identifiers = identifiers[index];
    for (const std::string& each : function.identifiers) {
      const std::string symbol = direct_symbol(function, each);
      if (exported.contains(symbol)) function.direct_symbols.push_back(symbol);
    }
    may_add_names = may_add_names || (is_source && function.name.ends_with('>'));
  }
}

NamedFunctions DescribedLibrary::by_name() const {
  NamedFunctions found;
  for (const DescribedFunction& each : functions) {
    for (const std::string& name :
         {each.name, each.name.substr(0, each.name.find('<')), each.overload_name})
      add_once(found[name], &each);
  }
  return found;
}

std::string DescribedLibrary::banner(std::string_view language) const {
  return fmt::format("Generated by `kernport stubs {} --lang {}`. Do not edit.",
                     comment_text(file_name), language);
}

bool is_float8(const TypeInfo& type) {
  return type.name == type_of_dtype(KP_FLOAT8_E4M3FN).cuda_name ||
         type.name == type_of_dtype(KP_FLOAT8_E5M2).cuda_name;
}

bool is_text(const TypeInfo& type) {
  return type.kind == KP_TYPE_POINTER && type.read_only && type.element->kind == KP_TYPE_SIGNED &&
         type.element->size == 1;
}

}  // namespace kp
