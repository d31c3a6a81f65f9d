//! The tokens that requests used, and their price.

use std::ops::AddAssign;

use serde::{Deserialize, Deserializer};

wire! {
    /// Tokens used, and their price.
    #[derive(Copy, Default)]
    #[serde(default)]
    pub struct Usage {
        /// Input tokens that were neither read from nor written to the provider's cache.
        #[serde(deserialize_with = "token_count")]
        pub input: u64,
        /// Output tokens, thinking included.
        #[serde(deserialize_with = "token_count")]
        pub output: u64,
        /// Input tokens read from the cache.
        #[serde(deserialize_with = "token_count")]
        pub cache_read: u64,
        /// Input tokens written to the cache.
        #[serde(deserialize_with = "token_count")]
        pub cache_write: u64,
        /// The sum of the four counts.
        pub total_tokens: u64,
        /// The price.
        pub cost: Cost,
    }

    /// A price in US dollars.
    #[derive(Copy, Default)]
    #[serde(default)]
    pub struct Cost {
        /// For uncached input.
        pub input: f64,
        /// For output.
        pub output: f64,
        /// For cache reads.
        pub cache_read: f64,
        /// For cache writes.
        pub cache_write: f64,
        /// The sum of the four.
        pub total: f64,
    }
}

impl Usage {
    /// Counts from outside are cut to this, so that no sum of them overflows.
    pub const MAX_COUNT: u64 = 1 << 40;

    /// All input tokens, cached or not.
    pub fn prompt(&self) -> u64 {
        self.input + self.cache_read + self.cache_write
    }
}

impl AddAssign for Usage {
    fn add_assign(&mut self, more: Self) {
        self.input += more.input;
        self.output += more.output;
        self.cache_read += more.cache_read;
        self.cache_write += more.cache_write;
        self.total_tokens = self.prompt() + self.output;
        self.cost.input += more.cost.input;
        self.cost.output += more.cost.output;
        self.cost.cache_read += more.cost.cache_read;
        self.cost.cache_write += more.cost.cache_write;
        self.cost.total += more.cost.total;
    }
}

fn token_count<'de, D: Deserializer<'de>>(source: D) -> Result<u64, D::Error> {
    u64::deserialize(source).map(|count| count.min(Usage::MAX_COUNT))
}
