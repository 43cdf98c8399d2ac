#include "base/os/api_windows.hpp"

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/os.hpp"

namespace felloe {
namespace {

bool is_batch(const fs::path& program) {
  return has({".bat", ".cmd"}, to_lower(program.extension().string()));
}

// cmd.exe takes what follows /c as it stands, and runs a batch file's arguments through its parser.
std::string command_line(const fs::path& program, const Strings& arguments) {
  const std::string name = to_lower(program.filename().string());
  const bool batch = is_batch(program);
  const auto quote = batch ? cmd_quote : windows_quote;
  std::string line = quote(native_spelling(program));
  for (std::size_t i = 1; i < arguments.size(); ++i) {
    const bool script = name == "cmd.exe" && i + 1 == arguments.size() && arguments[i - 1] == "/c";
    line += " " + (script ? '"' + arguments[i] + '"' : quote(arguments[i]));
  }
  return batch ? "cmd.exe /d /s /c \"" + line + '"' : line;
}

// Names ignore case, and no process can use the network without SYSTEMROOT.
std::wstring variable_block(const Variables& variables) {
  Variables upper;
  for (const auto& [name, value] : variables) upper[to_upper(name)] = value;
  if (const auto root = variable("SYSTEMROOT")) upper.emplace("SYSTEMROOT", *root);
  std::wstring block;
  for (const auto& [name, value] : upper) block += widen(name + "=" + value) + L'\0';
  return block + L'\0';
}

Handle inheritable(HANDLE handle) {
  HANDLE copy = nullptr;
  const HANDLE self = GetCurrentProcess();
  if (handle != nullptr && handle != INVALID_HANDLE_VALUE &&
      DuplicateHandle(self, handle, self, &copy, 0, TRUE, DUPLICATE_SAME_ACCESS) != 0) {
    return Handle(copy);
  }
  SECURITY_ATTRIBUTES inherited{sizeof inherited, nullptr, TRUE};
  return Handle(CreateFileW(L"NUL", GENERIC_READ | GENERIC_WRITE,
                            FILE_SHARE_READ | FILE_SHARE_WRITE, &inherited, OPEN_EXISTING, 0,
                            nullptr));
}

}  // namespace

std::wstring widen(std::string_view text) {
  std::wstring wide(text.size(), L'\0');
  const int size = static_cast<int>(text.size());
  wide.resize(MultiByteToWideChar(CP_UTF8, 0, text.data(), size, wide.data(), size));
  return wide;
}

std::string narrow(std::wstring_view text) {
  std::string bytes(text.size() * 3, '\0');
  bytes.resize(WideCharToMultiByte(CP_UTF8, 0, text.data(), static_cast<int>(text.size()),
                                   bytes.data(), static_cast<int>(bytes.size()), nullptr, nullptr));
  return bytes;
}

std::wstring long_path(const fs::path& path) {
  if (path.string().size() < MAX_PATH - 12) return path.wide().native();
  const std::wstring whole = fs::absolute(path).lexically_normal().wide().native();
  return whole.starts_with(L"\\\\") ? L"\\\\?\\UNC" + whole.substr(1) : L"\\\\?\\" + whole;
}

void fail_with_last_error(std::string_view action, const fs::path& path) {
  const DWORD error = GetLastError();
  std::array<wchar_t, 512> text{};
  FormatMessageW(FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS, nullptr, error, 0,
                 text.data(), text.size(), nullptr);
  fail("cannot {} {}: {}", action, path, trim(narrow(text.data())));
}

Handle open_file(const fs::path& path, DWORD access, DWORD disposition, DWORD flags) {
  return Handle(CreateFileW(long_path(path).c_str(), access,
                            FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, nullptr,
                            disposition, flags, nullptr));
}

bool write_all(HANDLE file, std::uint64_t offset, std::string_view bytes) {
  for (DWORD count = 0; !bytes.empty(); offset += count, bytes.remove_prefix(count)) {
    OVERLAPPED place{};
    place.Offset = static_cast<DWORD>(offset);
    place.OffsetHigh = static_cast<DWORD>(offset >> 32);
    const auto size = static_cast<DWORD>(std::min<std::size_t>(bytes.size(), 16 << 20));
    if (WriteFile(file, bytes.data(), size, &count, &place) == 0) return false;
  }
  return true;
}

Handle spawn(const Command& command, const Streams& streams, HANDLE job, DWORD flags) {
  const Variables variables = command.variables ? *command.variables : current_variables();
  const std::string& name = command.arguments.at(0);
  const auto program = find_program(name, variables.contains("PATH") ? variables.at("PATH") : "");
  if (!program) fail("cannot run {}: it is not there, or not on PATH", name);
  const std::string line = command_line(*program, command.arguments);
  const fs::path runs = is_batch(*program) ? shell_arguments("").front() : program->string();

  // Only these are inherited, whatever other threads have open.
  const Handle in = inheritable(streams.in);
  const Handle out =
      inheritable(streams.out != nullptr ? streams.out : GetStdHandle(STD_OUTPUT_HANDLE));
  const Handle err =
      inheritable(streams.err != nullptr ? streams.err : GetStdHandle(STD_ERROR_HANDLE));
  std::array<HANDLE, 3> handles{in.get(), out.get(), err.get()};
  SIZE_T size = 0;
  InitializeProcThreadAttributeList(nullptr, 1, 0, &size);
  std::vector<char> room(size);
  STARTUPINFOEXW start{};
  start.StartupInfo = {.cb = sizeof start,
                       .dwFlags = STARTF_USESTDHANDLES,
                       .hStdInput = in.get(),
                       .hStdOutput = out.get(),
                       .hStdError = err.get()};
  start.lpAttributeList = reinterpret_cast<LPPROC_THREAD_ATTRIBUTE_LIST>(room.data());
  InitializeProcThreadAttributeList(start.lpAttributeList, 1, 0, &size);
  UpdateProcThreadAttribute(start.lpAttributeList, 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST,
                            handles.data(), sizeof handles, nullptr, nullptr);

  PROCESS_INFORMATION made{};
  const std::wstring folder =
      command.folder.empty() ? L"" : fs::absolute(command.folder).wide().native();
  flags |= CREATE_UNICODE_ENVIRONMENT | EXTENDED_STARTUPINFO_PRESENT | CREATE_SUSPENDED;
  if (CreateProcessW(runs.wide().c_str(), widen(line).data(), nullptr, nullptr, TRUE, flags,
                     variable_block(variables).data(), folder.empty() ? nullptr : folder.c_str(),
                     &start.StartupInfo, &made) == 0) {
    fail_with_last_error("run", *program);
  }
  DeleteProcThreadAttributeList(start.lpAttributeList);
  Handle process(made.hProcess);
  const Handle thread(made.hThread);
  if (job != nullptr && AssignProcessToJobObject(job, process.get()) == 0) {
    const DWORD error = GetLastError();
    TerminateProcess(process.get(), 1);
    SetLastError(error);
    fail_with_last_error("make a job object of", *program);
  }
  ResumeThread(thread.get());
  return process;
}

std::optional<Exit> reap(HANDLE process, DWORD milliseconds) {
  if (WaitForSingleObject(process, milliseconds) == WAIT_TIMEOUT) return std::nullopt;
  DWORD code = 1;
  GetExitCodeProcess(process, &code);
  return Exit{.code = static_cast<int>(code)};
}

Handle make_job() {
  Handle job(CreateJobObjectW(nullptr, nullptr));
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{};
  limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE;
  if (!job || SetInformationJobObject(job.get(), JobObjectExtendedLimitInformation, &limits,
                                      sizeof limits) == 0) {
    fail_with_last_error("make", "a job object");
  }
  return job;
}

std::wstring stop_event_name(DWORD process) {
  return L"Local\\felloe-stop-" + std::to_wstring(process);
}

}  // namespace felloe
