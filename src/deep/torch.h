#pragma once

// The precompiled header: the tensor with its methods, and the few free operators in common use. A
// file that needs another includes <ATen/ops/NAME.h>, never <torch/torch.h>, which takes far
// longer.

#include <ATen/TensorOperators.h>
#include <ATen/core/Tensor.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/mse_loss.h>
#include <ATen/ops/stack.h>
#include <ATen/ops/zeros.h>
#include <c10/core/GradMode.h>
#include <fmt/format.h>
