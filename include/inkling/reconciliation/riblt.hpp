#pragma once

// Finds the difference between two sets on two machines, at a cost that follows the difference and not the sets.
// This header gives both sides.

#include <inkling/reconciliation/riblt_batch.hpp>
#include <inkling/reconciliation/riblt_decoder.hpp>
#include <inkling/reconciliation/riblt_encoder.hpp>
#include <inkling/reconciliation/riblt_options.hpp>
#include <inkling/reconciliation/riblt_symbol.hpp>
