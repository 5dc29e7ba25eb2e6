mod found;
mod habits;
mod laws;
mod properties;
mod reading;
mod writing;
