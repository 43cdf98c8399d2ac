// A PDB is read, and then given a stream as for source indexing.
#include "binary/pdb/file.hpp"
#include "target.hpp"

namespace felloe::fuzz {

void run(ByteView input) {
  const pdb::File file(input);
  file.id().key();
  accepts([&] { file.modules(); });
  accepts([&] { file.source_files(); });
  const Bytes content(dice(input) % 3000, 's');
  const Bytes edited = edited_copy(input, file.plan_named_stream("srcsrv", content));
  require(must("an edited file is read", [&] { return pdb::File(edited).id(); }) == file.id(),
          "an edit keeps the id");
}

}  // namespace felloe::fuzz
