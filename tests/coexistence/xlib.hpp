#pragma once

#include <X11/Xlib.h>
#include <X11/Xutil.h>

#if !defined(Bool) || !defined(None) || !defined(Status)
#error "Xlib's macros are missing, so this would test nothing"
#endif
