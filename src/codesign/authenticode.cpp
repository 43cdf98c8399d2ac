#include "codesign/authenticode.hpp"

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/interrupt.hpp"
#include "base/parallel.hpp"
#include "base/user_command.hpp"
#include "binary/pe/editor.hpp"
#include "binary/pe/signature.hpp"
#include "codesign/command.hpp"
#include "linkage/pe/format.hpp"
#include "wheel/wheel.hpp"

namespace felloe::codesign {
namespace {

bool selected(const Strings& patterns, const std::string& member) {
  const linkage::Format& format = linkage::pe_format();
  const std::string_view name = linkage::base_name(member);
  return format.name_matches(patterns, member) || format.name_matches(patterns, name) ||
         format.name_matches(patterns, format.original_name(name));
}

// A member that is no binary is skipped, unless it is named like one. Then reading it fails later.
Strings chosen_members(const wheel::Wheel& wheel, const Strings& patterns) {
  const Strings binaries{"*.pyd", "*.dll", "*.exe"};
  Strings members;
  for (const wheel::Member& member : wheel.members()) {
    const std::string& name = member.name;
    if (!selected(patterns.empty() ? binaries : patterns, name)) continue;
    if (selected(binaries, name) ||
        (pe::has_magic(wheel.head(name)) && pe::is_image(wheel.content(name)))) {
      members.push_back(name);
    }
  }
  return members;
}

pe::File image_of(const wheel::Wheel& wheel, const std::string& member) {
  const ByteView bytes = wheel.content(member);
  return within(member, [&] { return pe::File(bytes); });
}

Strings key_arguments(const AuthenticodeOptions& options, const fs::path& scratch) {
  const std::string key = fs::absolute(options.key).string();
  Strings arguments{"-pkcs12", key};
  if (!selected({"*.pfx", "*.p12"}, key)) {
    const fs::path chain = options.certificate.empty() ? options.key : options.certificate;
    arguments = {"-key", key, "-certs", fs::absolute(chain).string()};
  }
  auto passphrase = variable("FELLOE_AUTHENTICODE_PASSPHRASE");
  if (!options.passphrase_file.empty()) {
    passphrase = split_lines(read_file(options.passphrase_file) + "\n").front();
  }
  if (passphrase && !passphrase->empty()) {
    write_file(scratch / "passphrase", *passphrase, 0600);
    extend(arguments, {"-readpass", (scratch / "passphrase").string()});
  }
  if (!options.timestamp_url.empty()) extend(arguments, {"-ts", options.timestamp_url});
  return arguments;
}

void sign_with_key(const Strings& files, const AuthenticodeOptions& options) {
  if (!find_program(options.program)) {
    throw Error("cannot sign with a key: there is no " + options.program,
                "install osslsigncode, or sign with a command");
  }
  const TempDir scratch;
  const Strings key = key_arguments(options, scratch.path());
  parallel_for(files.size(), [&](std::size_t i) {
    const fs::path output = scratch.path() / std::to_string(i);
    Command command{{options.program, "sign", "-h", "sha256"}};
    extend(command.arguments, key);
    extend(command.arguments, {"-in", files[i], "-out", output.string()});
    // Timestamp servers fail now and then.
    for (int tries = options.timestamp_url.empty() ? 1 : 3; tries > 1; --tries) {
      if (run_process(command, [](std::string_view) {}).ok()) return fs::rename(output, files[i]);
      fs::remove(output);
    }
    run_user_command(command, "osslsigncode");
    fs::rename(output, files[i]);
  });
}

SignedFile take_signed(wheel::Wheel& wheel, const std::string& member, const fs::path& file,
                       const Digest& before, const AuthenticodeOptions& options) {
  const MappedFile mapped(file);
  const pe::File image(mapped.view());
  const auto signature = pe::read_signature(image);
  if (!signature) fail("the signer left it unsigned");
  if (!signature->intact()) fail("its new signature does not hold: {}", signature->fault);
  if (pe::signed_digest(image) != before) fail("the signer changed more than its signature");
  if (options.command.empty() && !options.timestamp_url.empty() && !signature->timestamped) {
    fail("its new signature has no timestamp");
  }
  wheel.replace_with_file(member, file);
  return {member, signature->signer, signature->timestamped};
}

std::vector<SignedFile> sign_members(wheel::Wheel& wheel, const AuthenticodeOptions& options) {
  const Strings members = chosen_members(wheel, options.files);
  if (members.empty()) fail("it has no Windows binary to sign");
  const TempDir scratch;
  const fs::path folder = scratch.path() / "files";
  std::vector<SignedFile> result;
  std::vector<std::pair<std::string, Digest>> waiting;
  Strings files;
  for (const std::string& member : members) {
    const pe::File image = image_of(wheel, member);
    if (const auto old = pe::read_signature(image); old && old->intact() && !options.replace) {
      result.push_back({member, old->signer, old->timestamped, true});
      continue;
    }
    const pe::Rewrite plain = pe::plan_unsigning(image);
    AtomicFile file(folder / member);
    for (const ByteView piece : edited_pieces(image.bytes().sub(0, plain.kept), plain.edit)) {
      file.write(piece);
    }
    file.commit();
    files.push_back((folder / member).string());
    waiting.emplace_back(member, within(member, [&] {
                           return pe::signed_digest(pe::File(MappedFile(folder / member).view()));
                         }));
  }
  if (files.empty()) return result;
  if (options.command.empty()) {
    sign_with_key(files, options);
  } else {
    sign_with_command(files, folder, options.command);
  }
  for (const auto& item : waiting) {
    result.push_back(within(item.first, [&] {
      return take_signed(wheel, item.first, folder / item.first, item.second, options);
    }));
  }
  return result;
}

}  // namespace

void check_authenticode(const AuthenticodeOptions& options) {
  if (options.key.empty() == options.command.empty()) {
    throw Error("Authenticode needs either a key or a command", {}, ExitCode::usage);
  }
  if (!options.command.empty() &&
      (!options.timestamp_url.empty() || !options.certificate.empty())) {
    throw Error("a signing command gets no certificate or timestamp server from felloe",
                "name them in the command", ExitCode::usage);
  }
  for (const fs::path& file : {options.key, options.certificate, options.passphrase_file}) {
    if (!file.empty() && !fs::exists(file)) fail("cannot sign: {} does not exist", file);
  }
}

std::vector<SignedFile> sign_binaries(wheel::Wheel& wheel, const AuthenticodeOptions& options) {
  check_authenticode(options);
  return within(wheel.path().filename().string(), [&] { return sign_members(wheel, options); });
}

std::vector<SignedFile> verify_binaries(const wheel::Wheel& wheel,
                                        const AuthenticodePolicy& policy) {
  const std::string name = wheel.path().filename().string();
  const Strings members = chosen_members(wheel, policy.files);
  if (members.empty() && policy.required) fail("{} has no Windows binary to verify", name);
  std::vector<SignedFile> result;
  std::string faults, hint;
  for (const std::string& member : members) {
    check_interrupt();
    if (!policy.required && !pe::is_image(wheel.content(member))) continue;
    const auto signature =
        pe::read_signature(within(name, [&] { return image_of(wheel, member); }), policy.anchors);
    if (!signature) {
      if (policy.required) faults += fmt::format("\n  {} is not signed", member);
    } else if (!signature->intact()) {
      faults += fmt::format("\n  {} has a broken signature: {}", member, signature->fault);
    } else if (!signature->distrust.empty() && !selected(policy.vendor_files, member)) {
      faults += fmt::format("\n  {} is signed by {}, who is not trusted: {}", member,
                            signature->signer, signature->distrust);
      hint =
          "trust more certificates with --authenticode-ca, or name a vendor's files with "
          "--vendor-files";
    } else {
      result.push_back({member, signature->signer, signature->timestamped});
    }
  }
  if (!faults.empty()) throw Error(name + " fails its Authenticode check" + faults, hint);
  return result;
}

std::string render(const std::vector<SignedFile>& files) {
  std::string text;
  for (const SignedFile& file : files) {
    text += fmt::format("{} {} {}{}\n", file.member,
                        file.kept ? "keeps the signature of" : "is signed by", file.signer,
                        file.timestamped ? "" : ", with no timestamp");
  }
  return text;
}

}  // namespace felloe::codesign
