// The container of a PDB (MSF): numbered streams, each scattered over blocks of one size.
#pragma once

#include <map>

#include "base/edit.hpp"

namespace felloe::pdb {

// The extension alone says little: Protein Data Bank files and .NET's portable PDBs have it too.
bool has_magic(ByteView head);

class Container {
 public:
  // Throws Error if it is malformed. `bytes` must outlive it.
  explicit Container(ByteView bytes);

  std::uint32_t count() const { return static_cast<std::uint32_t>(streams_.size()); }
  // A copy. Empty for a stream that is not there.
  Bytes read(std::uint32_t stream) const;

  // Replaces streams, or adds the one numbered count(). What is new goes into blocks at the end.
  Edit plan_writes(const std::map<std::uint32_t, Bytes>& streams) const;

 private:
  struct Stream {
    std::uint32_t size = 0;
    std::vector<std::uint32_t> blocks;
  };

  Stream read_blocks(Cursor& numbers, std::uint32_t size) const;
  Bytes gather(const Stream& stream) const;

  ByteView bytes_;
  std::uint64_t block_size_ = 0;
  std::vector<Stream> streams_;
};

}  // namespace felloe::pdb
