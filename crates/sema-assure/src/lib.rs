//! Value generation, laws, mutation and calibration.
