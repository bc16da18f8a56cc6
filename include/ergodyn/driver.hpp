// Turns a model into a command-line program like the shipped ones: with flags, a configuration
// file, scans, a choice of backend, checkpoints and a plot. Link it with the target
// ergodyn::driver. `driver::for_model` is the short way, and `driver::Plan` the general one.
#pragma once

#include <ergodyn/driver/for_model.hpp>
#include <ergodyn/driver/program.hpp>
