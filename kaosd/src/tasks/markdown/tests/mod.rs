mod found;
mod laws;
mod properties;
mod reading;
mod writing;
