#pragma once

#include <windows.h>

// Microsoft's headers define these too. MinGW's keep them from C++.
#undef min
#undef max
#undef small
#define min(a, b) (((a) < (b)) ? (a) : (b))
#define max(a, b) (((a) > (b)) ? (a) : (b))
#define small char

#if !defined(near) || !defined(far) || !defined(interface)
#error "Windows' macros are missing, so this would test nothing"
#endif
