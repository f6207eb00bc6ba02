mod access;
mod browser;
mod digests;
mod fixture;
mod history;
mod page;
