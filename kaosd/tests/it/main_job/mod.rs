//! From a saved task to a landed commit and its report.

mod checkout;
mod demo;
mod landing;
mod plans;
mod refusals;
mod watching;
