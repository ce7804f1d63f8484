//! Deployments, configuration and baselines, through the binary. Each expected error is reproduced on HotSpot.

mod acceptance;
mod archives;
mod checking;
mod command_line;
mod configuration;
mod explain;
mod formats;
mod layouts;
mod loaders;
#[cfg(vm)]
mod manual;
mod modules;
mod project;
mod release;
mod security;
#[cfg(vm)]
mod watch;
