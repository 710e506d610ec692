mod answers;
mod arbitrary;
mod contracts;
mod damage;
mod fixture;
mod golden;
mod limits;
mod properties;
