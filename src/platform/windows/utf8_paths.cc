// GCC 12's std::filesystem::path reads a narrow string with mbrtowc(), which takes each byte for a
// character, yet writes one as UTF-8. The linker sends those calls here.
#include <windows.h>

#include <cerrno>
#include <cwchar>

extern "C" size_t __wrap_mbrtowc(wchar_t* unit, const char* bytes, size_t size, mbstate_t* state) {
  constexpr auto kInvalid = static_cast<size_t>(-1);
  constexpr auto kIncomplete = static_cast<size_t>(-2);
  if (size == 0) return kIncomplete;
  wchar_t units[2] = {static_cast<wchar_t>(*state)};
  size_t used = 1;
  if (*state == 0) {
    const auto lead = static_cast<unsigned char>(bytes[0]);
    used = lead < 0x80 ? 1 : lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
    if (used > size) return kIncomplete;
    if (MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, bytes, used, units, 2) == 0) {
      errno = EILSEQ;
      return kInvalid;
    }
  }
  // The second half of a surrogate pair waits in the state, and stands for the last byte.
  *state = units[1];
  if (unit != nullptr) *unit = units[0];
  return units[0] == 0 ? 0 : used - (units[1] != 0 ? 1 : 0);
}
