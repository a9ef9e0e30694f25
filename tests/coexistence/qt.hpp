#pragma once

#include <QObject>

#if !defined(emit) || !defined(slots) || !defined(signals)
#error "Qt's keywords are off, so this would test nothing"
#endif
