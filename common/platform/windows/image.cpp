#include "common/platform/windows/image.hpp"

#include <algorithm>
#include <array>
#include <charconv>

namespace clleak {
namespace {

std::string_view as_text(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

std::string_view up_to_null(std::string_view text) { return text.substr(0, text.find('\0')); }

std::span<const std::byte> bytes_past(std::span<const std::byte> bytes, std::size_t offset) {
  return bytes.subspan(std::min(offset, bytes.size()));
}

// "RSDS", a GUID, a count of the links since that was made, and the name of the PDB file.
constexpr std::size_t guid_in_codeview = 4;
constexpr std::size_t name_in_codeview = 24;

}  // namespace

Image Image::loaded_at(const void* base) {
  constexpr std::size_t first_page = 4096;
  const Image start({static_cast<const std::byte*>(base), base != nullptr ? first_page : 0}, true);
  return {{start.bytes_.data(), start.loaded_size()}, true};
}

Image::Image(std::span<const std::byte> bytes, bool is_loaded)
    : bytes_(bytes), is_loaded_(is_loaded) {
  if (bytes.size() < sizeof(IMAGE_DOS_HEADER) || !as_text(bytes).starts_with("MZ")) return;
  const auto start = reinterpret_cast<const IMAGE_DOS_HEADER*>(bytes.data())->e_lfanew;
  const std::span<const std::byte> rest = bytes_past(bytes, static_cast<DWORD>(start));
  const auto* headers = reinterpret_cast<const IMAGE_NT_HEADERS64*>(rest.data());
  if (rest.size() < sizeof *headers || headers->Signature != IMAGE_NT_SIGNATURE) return;
  if (headers->OptionalHeader.Magic == IMAGE_NT_OPTIONAL_HDR64_MAGIC) headers_ = headers;
  if (headers->OptionalHeader.Magic == IMAGE_NT_OPTIONAL_HDR32_MAGIC)
    headers_of_32_bits_ = reinterpret_cast<const IMAGE_NT_HEADERS32*>(headers);
}

bool Image::is_32_bit() const {
  return headers_of_32_bits_ != nullptr &&
         headers_of_32_bits_->OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_COM_DESCRIPTOR]
                 .Size == 0;
}

std::uint64_t Image::preferred_base() const {
  return headers_ != nullptr ? headers_->OptionalHeader.ImageBase : 0;
}

std::uint32_t Image::loaded_size() const {
  return headers_ != nullptr ? headers_->OptionalHeader.SizeOfImage : 0;
}

std::span<const IMAGE_SECTION_HEADER> Image::sections() const {
  if (headers_ == nullptr) return {};
  const auto* optional = reinterpret_cast<const std::byte*>(&headers_->OptionalHeader);
  const std::span<const std::byte> rest =
      bytes_past(bytes_, optional - bytes_.data() + headers_->FileHeader.SizeOfOptionalHeader);
  return {reinterpret_cast<const IMAGE_SECTION_HEADER*>(rest.data()),
          std::min<std::size_t>(headers_->FileHeader.NumberOfSections,
                                rest.size() / sizeof(IMAGE_SECTION_HEADER))};
}

std::span<const std::byte> Image::bytes_from(std::uint32_t address) const {
  if (address == 0) return {};
  if (is_loaded_) return bytes_past(bytes_, address);
  for (const IMAGE_SECTION_HEADER& section : sections()) {
    if (const std::size_t into = DWORD{address - section.VirtualAddress};
        into < section.SizeOfRawData)
      return bytes_past(bytes_, section.PointerToRawData + into);
  }
  return {};
}

std::string_view Image::text(std::uint32_t address) const {
  return up_to_null(as_text(bytes_from(address)));
}

IMAGE_DATA_DIRECTORY Image::directory_entry(std::size_t index) const {
  return headers_ != nullptr && index < headers_->OptionalHeader.NumberOfRvaAndSizes
             ? headers_->OptionalHeader.DataDirectory[index]
             : IMAGE_DATA_DIRECTORY{};
}

std::vector<Image::Export> Image::exports() const {
  const IMAGE_DATA_DIRECTORY entry = directory_entry(IMAGE_DIRECTORY_ENTRY_EXPORT);
  std::vector<Export> list;
  for (const auto& all : table<IMAGE_EXPORT_DIRECTORY>(entry.VirtualAddress, 1)) {
    const auto addresses = table<DWORD>(all.AddressOfFunctions, all.NumberOfFunctions);
    const auto names = table<DWORD>(all.AddressOfNames, all.NumberOfNames);
    const auto places = table<WORD>(all.AddressOfNameOrdinals, all.NumberOfNames);
    for (std::size_t i = 0; i < std::min(names.size(), places.size()); ++i) {
      // A forwarded one leads to its other name, which is inside the directory.
      if (places[i] < addresses.size() && addresses[places[i]] - entry.VirtualAddress >= entry.Size)
        list.push_back({text(names[i]), &addresses[places[i]]});
    }
  }
  return list;
}

const DWORD* Image::find_export(std::string_view name) const {
  const std::vector<Export> all = exports();
  const auto found = std::ranges::find(all, name, &Export::name);
  return found != all.end() ? found->address : nullptr;
}

std::vector<Image::Import> Image::imports() const {
  const DWORD first = directory_entry(IMAGE_DIRECTORY_ENTRY_IMPORT).VirtualAddress;
  // Each list ends with an empty row.
  const auto rows_from = [&]<class Row>(DWORD address, Row) {
    return table<Row>(address, bytes_from(address).size() / sizeof(Row));
  };
  std::vector<Import> list;
  for (const auto& library : rows_from(first, IMAGE_IMPORT_DESCRIPTOR())) {
    if (library.Name == 0) break;
    const auto names = rows_from(library.OriginalFirstThunk, ULONGLONG());
    const auto addresses = rows_from(library.FirstThunk, static_cast<void*>(nullptr));
    for (std::size_t i = 0; i < addresses.size() && addresses[i] != nullptr; ++i) {
      const bool has_name = i < names.size() && !IMAGE_SNAP_BY_ORDINAL64(names[i]);
      list.push_back({text(library.Name),
                      has_name ? text(static_cast<DWORD>(names[i] + sizeof(WORD))) : "",
                      &addresses[i]});
    }
  }
  return list;
}

// A name of over 8 letters is written as "/N". It is then at N in the strings after the symbols.
const IMAGE_SECTION_HEADER* Image::find_section(std::string_view name) const {
  for (const IMAGE_SECTION_HEADER& section : sections()) {
    std::string_view own = up_to_null(as_text(std::as_bytes(std::span(section.Name))));
    if (std::size_t offset = 0; own.starts_with('/')) {
      std::from_chars(own.data() + 1, own.data() + own.size(), offset);
      const IMAGE_FILE_HEADER& file = headers_->FileHeader;
      offset += file.PointerToSymbolTable + std::size_t{file.NumberOfSymbols} * IMAGE_SIZEOF_SYMBOL;
      own = up_to_null(as_text(bytes_past(bytes_, offset)));
    }
    if (own == name) return &section;
  }
  return nullptr;
}

bool Image::has_symbol_table() const {
  return headers_ != nullptr && headers_->FileHeader.NumberOfSymbols != 0;
}

std::string_view Image::codeview_record() const {
  for (const auto& entry : directory<IMAGE_DEBUG_DIRECTORY>(IMAGE_DIRECTORY_ENTRY_DEBUG)) {
    const std::string_view record =
        as_text(table<std::byte>(entry.AddressOfRawData, entry.SizeOfData));
    if (entry.Type == IMAGE_DEBUG_TYPE_CODEVIEW && record.starts_with("RSDS") &&
        record.size() >= name_in_codeview)
      return record;
  }
  return {};
}

std::string Image::build_id() const {
  if (const std::string_view record = codeview_record(); !record.empty())
    return std::string(record.substr(guid_in_codeview, sizeof(GUID)));
  if (headers_ == nullptr) return {};
  const std::array facts = {headers_->FileHeader.TimeDateStamp, headers_->OptionalHeader.CheckSum,
                            headers_->OptionalHeader.SizeOfImage};
  return std::string(as_text(std::as_bytes(std::span(facts))));
}

std::string_view Image::pdb_file() const {
  const std::string_view record = codeview_record();
  return record.empty() ? "" : up_to_null(record.substr(name_in_codeview));
}

}  // namespace clleak
