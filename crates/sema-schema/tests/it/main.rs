mod arbitrary;
mod lifting;
mod properties;
