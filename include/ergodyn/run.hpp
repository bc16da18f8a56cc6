// Runs any model: run() with its series, error bars and checkpoints, Ensemble for independent
// copies, and scan() for a grid of parameters. run/model.hpp says what a model must provide. Needs
// the target ergodyn::hdf5.
#pragma once

#include <ergodyn/run/ensemble.hpp>
#include <ergodyn/run/lockstep.hpp>
#include <ergodyn/run/loop.hpp>
#include <ergodyn/run/model_wrapper.hpp>
#include <ergodyn/run/parameter.hpp>
#include <ergodyn/run/scan.hpp>
#include <ergodyn/run/schedule.hpp>
