#include <gtest/gtest.h>
#include <zlib.h>

#include <random>

#include "base/text.hpp"
#include "binary/gpu/code.hpp"
#include "binary/gpu/coverage.hpp"
#include "error_message.hpp"

namespace felloe::gpu {
namespace {

// What `clang-offload-bundler -compress` 18, 19 and 22 wrote for 3000 bytes of gfx90a:xnack- code
// and 1000 bytes of gfx1030 code.
constexpr std::string_view version_1 =
    "43434f42010001006c10000068ceeb39b35fba9a28b52ffd606c0f65040064065f5f434c414e475f4f46464c"
    "4f41445f42554e444c455f5f0300cc001e686f73742d7838365f36342d756e6b6e6f776e2d6c696e75782d67"
    "6e752db80b26697076342d616d6467636e6873612d2d6766783930613a786e61636b2d840ce8200031303330"
    "61620e00e441256887fb1a04166020c26426aab95d2c953001116060b322be925d20b1181803";
constexpr std::string_view version_2 =
    "43434f4202000100ae0000006c10000068ceeb39b35fba9a28b52ffd606c0f65040074065f5f434c414e475f"
    "4f46464c4f41445f42554e444c455f5f0300cc001e00686f73742d7838365f36342d756e6b6e6f776e2d6c69"
    "6e75782d676e752db80b26697076342d616d6467636e6873612d2d6766783930613a786e61636b2d840ce820"
    "003130333061620e00e441256887fb1a04166020c26426aab95d2c953001116060b3220e0c18482c06c6";
constexpr std::string_view version_3 =
    "43434f4203000100b6000000000000006c1000000000000068ceeb39b35fba9a28b52ffd606c0f6504007406"
    "5f5f434c414e475f4f46464c4f41445f42554e444c455f5f0300cc001e00686f73742d7838365f36342d756e"
    "6b6e6f776e2d6c696e75782d676e752db80b26697076342d616d6467636e6873612d2d6766783930613a786e"
    "61636b2d840ce820003130333061620e00e441256887fb1a04166020c26426aab95d2c953001116060b3220e"
    "0c18482c06c6";

Bytes from_hex(std::string_view hex) {
  Bytes bytes;
  for (std::size_t i = 0; i < hex.size(); i += 2) {
    const int value = std::stoi(std::string(hex.substr(i, 2)), nullptr, 16);
    bytes.push_back(static_cast<std::uint8_t>(value));
  }
  return bytes;
}

Bytes joined(std::initializer_list<Bytes> parts) {
  Bytes all;
  for (const Bytes& part : parts) append(all, part);
  return all;
}

std::string summary(const Bytes& section) {
  Strings parts;
  const Code code = read_code(section);
  for (const Target& t : code.targets) {
    parts.push_back(fmt::format("{} {}x {}", t.name, t.images, t.bytes));
  }
  if (code.cuda) parts.push_back("CUDA " + code.cuda->text());
  return join(parts, ", ");
}

std::string refusal(const Bytes& section) {
  return error_message([&] { read_code(section); });
}

// An image of 128 bytes. A cubin says that CUDA 12.4 made it.
Bytes image(std::uint16_t kind, std::uint32_t architecture, std::uint64_t flags = 0,
            std::uint16_t major = 7, std::uint16_t minor = 0) {
  Bytes bytes;
  append<std::uint32_t>(bytes, kind);
  append<std::uint32_t>(bytes, 64);
  append<std::uint64_t>(bytes, 64);
  bytes.resize(24);
  append(bytes, minor);
  append(bytes, major);
  append(bytes, architecture);
  bytes.resize(40);
  append(bytes, flags);
  bytes.resize(64);
  append(bytes, ByteView(std::string_view("\177ELF")));
  bytes.resize(84);
  bytes.push_back(124);
  bytes.resize(128);
  return bytes;
}

Bytes fatbin(std::initializer_list<Bytes> images) {
  Bytes header = from_hex("50ed55ba01001000");
  append<std::uint64_t>(header, joined(images).size());
  return joined({header, joined(images)});
}

Bytes bundle(const Strings& ids, std::uint64_t code_size) {
  Bytes bytes;
  append(bytes, ByteView(std::string_view("__CLANG_OFFLOAD_BUNDLE__")));
  append<std::uint64_t>(bytes, ids.size());
  std::uint64_t offset = 512;
  for (const std::string& id : ids) {
    for (const std::uint64_t field : {offset, code_size, std::uint64_t{id.size()}}) {
      append(bytes, field);
    }
    append(bytes, ByteView(id));
    offset += code_size;
  }
  bytes.resize(offset, 'x');
  return bytes;
}

Bytes zlib_bundle(const Bytes& plain) {
  uLongf size = compressBound(plain.size());
  Bytes stream(size);
  compress2(stream.data(), &size, plain.data(), plain.size(), 1);
  stream.resize(size);
  Bytes header = from_hex("43434f4201000000");
  append(header, static_cast<std::uint32_t>(plain.size()));
  return joined({header, Bytes(8), stream});
}

TEST(Gpu, SumsFatBinariesAndOrdersTheirTargets) {
  const Bytes first = fatbin({image(2, 100, 0x200000), image(1, 90), image(2, 90, 0x100000)});
  const Bytes second = fatbin({image(8, 90), image(2, 90, 0x100000), image(32, 0), image(2, 75)});
  EXPECT_EQ(summary(joined({first, Bytes(8), second, Bytes(3)})),
            "sm_75 1x 128, sm_90a 2x 256, sm_100f 1x 128, compute_90 1x 128, lto_90 1x 128, "
            "CUDA 12.4");
  EXPECT_EQ(summary(Bytes(100)), "");
}

TEST(Gpu, KnowsTheToolkitOfEachPtxVersion) {
  const auto toolkit = [](std::uint16_t major, std::uint16_t minor) {
    const Code code = read_code(fatbin({image(1, 80, 0, major, minor)}));
    return code.cuda.value_or(CudaVersion{}).text();
  };
  EXPECT_EQ(toolkit(6, 5), "10.2");
  EXPECT_EQ(toolkit(7, 8), "11.8");
  EXPECT_EQ(toolkit(8, 5), "12.5");
  EXPECT_EQ(toolkit(8, 7), "12.8");
  EXPECT_EQ(toolkit(9, 1), "13.1");
}

TEST(Gpu, ReadsEachSpellingOfABundleEntry) {
  EXPECT_EQ(summary(bundle({"host-x86_64-unknown-linux", "hip-amdgcn-amd-amdhsa-gfx906",
                            "hipv4-amdgcn-amd-amdhsa--gfx10-3-generic",
                            "hipv4-amdgcn-amd-amdhsa-unknown-gfx90a:sramecc+:xnack-",
                            "hip-spirv64-amd-amdhsa--amdgcnspirv"},
                           10)),
            "gfx10-3-generic 1x 10, gfx906 1x 10, gfx90a:sramecc+:xnack- 1x 10, amdgcnspirv 1x 10");
}

TEST(Gpu, SharesOutEachVersionOfCompressedBundles) {
  EXPECT_EQ(summary(from_hex(version_1)), "gfx90a:xnack- 1x 127, gfx1030 1x 43");
  EXPECT_EQ(summary(from_hex(version_2)), "gfx90a:xnack- 1x 130, gfx1030 1x 44");
  EXPECT_EQ(summary(from_hex(version_3)), "gfx90a:xnack- 1x 136, gfx1030 1x 46");

  const Bytes zlib = zlib_bundle(bundle({"hipv4-amdgcn-amd-amdhsa--gfx942"}, 1 << 20));
  EXPECT_EQ(summary(joined({from_hex(version_1), zlib, Bytes(9), from_hex(version_3)})),
            fmt::format("gfx90a:xnack- 2x 263, gfx942 1x {}, gfx1030 2x 89", zlib.size()));
}

TEST(Gpu, NeedsNeitherTheWindowNorTheRestOfAZstdFrame) {
  const Bytes plain = bundle({"hipv4-amdgcn-amd-amdhsa--gfx942"}, 200'000);
  Bytes frame = from_hex("28b52ffd00a8000008");  // a window of 2 GiB; a raw block of 64 KiB
  append(frame, ByteView(plain).sub(0, 1 << 16));
  Bytes header = from_hex("43434f4203000100");
  append<std::uint64_t>(header, 32 + frame.size());
  append<std::uint64_t>(header, std::uint64_t{1} << 40);
  EXPECT_EQ(summary(joined({header, Bytes(8), frame})), "gfx942 1x 65577");
}

TEST(Gpu, SaysWhatIsMalformedAndWhere) {
  const Bytes good = fatbin({image(2, 80)});
  EXPECT_EQ(refusal(joined({good, Bytes(good.begin(), good.end() - 1)})),
            "error: the CUDA fat binary at offset 144: it runs past the end of its section\n");
  EXPECT_EQ(refusal(joined({good, {1}})),
            "error: neither a CUDA fat binary nor an offload bundle starts at offset 144\n");
  EXPECT_TRUE(contains(refusal(fatbin({Bytes(64)})), "a header of 0 bytes"));
  EXPECT_TRUE(contains(refusal(fatbin({image(2, 80, 0x8000)})), "zstd frame is cut short"));
  EXPECT_TRUE(contains(refusal(from_hex("43434f4204000100")), "version 4"));
  EXPECT_TRUE(contains(refusal(bundle({"hip-gfx906\033[2J"}, 1)), "is not text"));
}

TEST(Gpu, RefusesEveryCutAndSurvivesDamage) {
  const std::string id = "hipv4-amdgcn-amd-amdhsa--gfx942";
  std::mt19937 random(1);
  for (const Bytes& good :
       {fatbin({image(2, 80), image(1, 80)}), bundle({id}, 8), zlib_bundle(bundle({id}, 8)),
        from_hex(version_1), from_hex(version_2), from_hex(version_3)}) {
    for (std::size_t size = 1; size < good.size(); ++size) {
      EXPECT_THROW(read_code(ByteView(good).sub(0, size)), Error) << size;
    }
    for (int round = 0; round < 2000; ++round) {
      Bytes damaged = good;
      for (int i = 0; i < 3; ++i) {
        damaged[random() % damaged.size()] = static_cast<std::uint8_t>(random());
      }
      EXPECT_NO_THROW(refusal(damaged));
    }
  }
}

Coverage coverage(Kind kind, const std::string& present, std::string_view wanted) {
  return find_target(Code{{{kind, present, 1, 1}}, {}}, wanted).coverage;
}

TEST(Gpu, FollowsNvidiasRulesOfCompatibility) {
  EXPECT_EQ(coverage(Kind::cubin, "sm_80", "sm_80"), Coverage::exact);
  EXPECT_EQ(coverage(Kind::cubin, "sm_80", "sm_86"), Coverage::compatible);
  EXPECT_EQ(coverage(Kind::cubin, "sm_86", "sm_80"), Coverage::none);
  EXPECT_EQ(coverage(Kind::cubin, "sm_80", "sm_87"), Coverage::none);
  EXPECT_EQ(coverage(Kind::cubin, "sm_89", "sm_90"), Coverage::none);
  EXPECT_EQ(coverage(Kind::cubin, "sm_90a", "sm_90"), Coverage::compatible);
  EXPECT_EQ(coverage(Kind::cubin, "sm_90", "sm_90a"), Coverage::none);
  EXPECT_EQ(coverage(Kind::cubin, "sm_100a", "sm_103"), Coverage::none);
  EXPECT_EQ(coverage(Kind::cubin, "sm_100f", "sm_103"), Coverage::compatible);
  EXPECT_EQ(coverage(Kind::cubin, "sm_90", "compute_90"), Coverage::none);
  EXPECT_EQ(coverage(Kind::ptx, "compute_80", "sm_120"), Coverage::compiled_on_load);
  EXPECT_EQ(coverage(Kind::ptx, "compute_90a", "sm_100"), Coverage::none);
  EXPECT_EQ(coverage(Kind::ptx, "compute_100f", "sm_120"), Coverage::none);
  EXPECT_EQ(coverage(Kind::lto_ir, "lto_90", "sm_90"), Coverage::none);

  const Code code = read_code(fatbin({image(2, 80), image(2, 86), image(1, 80)}));
  EXPECT_EQ(find_target(code, "sm_89").by, "sm_86");
  EXPECT_FALSE(find_target(code, "sm_90").covered());
}

TEST(Gpu, FollowsAmdsRulesOfCompatibility) {
  EXPECT_EQ(coverage(Kind::amdgpu, "gfx90a", "gfx90a:xnack+"), Coverage::compatible);
  EXPECT_EQ(coverage(Kind::amdgpu, "gfx90a:xnack-", "gfx90a"), Coverage::compatible);
  EXPECT_EQ(coverage(Kind::amdgpu, "gfx90a:xnack+", "gfx90a"), Coverage::none);
  EXPECT_EQ(coverage(Kind::amdgpu, "gfx90a:xnack-", "gfx90a:xnack+"), Coverage::none);
  EXPECT_EQ(coverage(Kind::amdgpu, "gfx908", "gfx90a"), Coverage::none);
  EXPECT_EQ(coverage(Kind::amdgpu, "gfx11-generic", "gfx1101"), Coverage::compatible);
  EXPECT_EQ(coverage(Kind::amdgpu, "gfx9-generic", "gfx90a"), Coverage::none);
  EXPECT_EQ(coverage(Kind::spirv, "amdgcnspirv", "gfx942"), Coverage::compiled_on_load);
  EXPECT_EQ(coverage(Kind::spirv, "amdgcnspirv", "sm_90"), Coverage::none);
}

TEST(Gpu, RefusesWhatIsNoTarget) {
  for (const std::string_view name : {"", "90", "sm90", "sm_", "sm_9.0", "gfx", "gfx90a:xnack"}) {
    EXPECT_THROW(find_target({}, name), Error) << name;
  }
}

}  // namespace
}  // namespace felloe::gpu
