#define ZLIB_CONST
#include <zlib.h>

#include "trace/pdb.hpp"
#include "trace/pe_image.hpp"

namespace poolwatch::dotnet::trace {
namespace {

std::string inflate_pdb(Bytes packed) {
  constexpr std::size_t best_ratio = 1032;  // Of deflate. So a few bytes cannot make us allocate 64 MiB.
  if (packed.take(4) != "MPDB") throw FormatError("the embedded PDB lacks its signature");
  const std::size_t size = packed.u32();
  if (size > most_pdb_bytes) throw FormatError("the embedded PDB is larger than 64 MiB");
  if (size > packed.size() * best_ratio) throw FormatError("the embedded PDB is cut short");

  std::string pdb(size, '\0');
  const std::string_view input = packed.take(packed.size());
  z_stream stream{};
  stream.next_in = reinterpret_cast<const Bytef*>(input.data());
  stream.avail_in = static_cast<uInt>(input.size());
  stream.next_out = reinterpret_cast<Bytef*>(pdb.data());
  stream.avail_out = static_cast<uInt>(pdb.size());
  const bool is_whole = inflateInit2(&stream, -MAX_WBITS) == Z_OK &&
                        inflate(&stream, Z_FINISH) == Z_STREAM_END && stream.avail_out == 0;
  inflateEnd(&stream);
  if (!is_whole) throw FormatError("the embedded PDB is damaged");
  return pdb;
}

}  // namespace

std::optional<std::string> embedded_pdb(std::string_view assembly) {
  const auto packed = PeImage(Region(assembly)).debug_data(PeImage::DebugEntry::embedded_pdb);
  if (!packed) return std::nullopt;
  return inflate_pdb(packed->read(0, packed->size()));
}

}  // namespace poolwatch::dotnet::trace
