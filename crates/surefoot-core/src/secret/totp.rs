//! One-time codes from a seed, as an authenticator app makes them (RFC 6238).

use hmac::{Hmac, KeyInit, Mac};
use url::Url;

/// RFC 4226 asks for 16 bytes, and many sites give 10.
const MIN_KEY_BYTES: usize = 10;

pub struct Totp {
    /// The key in base32, as it was given.
    pub seed: String,
    key: Vec<u8>,
    sign: fn(&[u8], &[u8]) -> Vec<u8>,
    digits: u32,
    period: u64,
}

fn sign<M: Mac + KeyInit>(key: &[u8], message: &[u8]) -> Vec<u8> {
    // HMAC takes a key of any length.
    M::new_from_slice(key).map(|mac| mac.chain_update(message).finalize().into_bytes().to_vec()).unwrap_or_default()
}

pub fn is_address(text: &str) -> bool {
    text.trim_start().get(..7).is_some_and(|start| start.eq_ignore_ascii_case("otpauth"))
}

impl Totp {
    /// Takes base32 or an `otpauth://totp/` address. The error repeats none of it.
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        if !is_address(text) {
            return Self::of_seed(text);
        }
        let url = Url::parse(text.trim()).ok().filter(|url| url.scheme() == "otpauth");
        let url = url.filter(|url| url.host_str().is_some_and(|kind| kind.eq_ignore_ascii_case("totp")));
        let url = url.ok_or("only otpauth://totp/ addresses are supported")?;
        let field = |name: &str| Some(url.query_pairs().find(|(key, _)| key.eq_ignore_ascii_case(name))?.1);
        let mut totp = Self::of_seed(&field("secret").ok_or("the otpauth address has no secret")?)?;
        match field("algorithm").map(|name| name.to_uppercase()).as_deref() {
            None | Some("SHA1") => {}
            Some("SHA256") => totp.sign = sign::<Hmac<sha2::Sha256>>,
            Some("SHA512") => totp.sign = sign::<Hmac<sha2::Sha512>>,
            Some(_) => return Err("its algorithm is none of SHA1, SHA256 and SHA512"),
        }
        if let Some(digits) = field("digits") {
            totp.digits =
                digits.parse().ok().filter(|count| (6..=9).contains(count)).ok_or("its digits are not 6 to 9")?;
        }
        if let Some(period) = field("period") {
            let period = period.parse().ok().filter(|seconds| (5..=3600).contains(seconds));
            totp.period = period.ok_or("its period is not 5 to 3600 seconds")?;
        }
        Ok(totp)
    }

    fn of_seed(text: &str) -> Result<Self, &'static str> {
        let seed: String = text.chars().filter(|c| !c.is_whitespace() && !"-=".contains(*c)).collect();
        let mut lenient = data_encoding::BASE32_NOPAD.specification();
        // Sites make seeds of random letters, whose last need not end on a byte.
        lenient.check_trailing_bits = false;
        let key = lenient.encoding().ok().and_then(|base32| base32.decode(seed.to_uppercase().as_bytes()).ok());
        let key = key.filter(|key| key.len() >= MIN_KEY_BYTES).ok_or(
            "give the setup key beside the QR code, not a code. It is 16 or more of the letters A to Z and digits 2 to 7, or an otpauth:// address",
        )?;
        Ok(Self { seed, key, sign: sign::<Hmac<sha1::Sha1>>, digits: 6, period: 30 })
    }

    pub fn code_at(&self, unix_seconds: u64) -> String {
        let mac = (self.sign)(&self.key, &(unix_seconds / self.period).to_be_bytes());
        let offset = usize::from(mac.last().unwrap_or(&0) & 0xf);
        let number = mac.iter().skip(offset).take(4).fold(0, |number: u32, byte| number << 8 | u32::from(*byte));
        format!("{:01$}", (number & 0x7fff_ffff) % 10u32.pow(self.digits), self.digits as usize)
    }

    /// How long the code of that moment still holds.
    pub fn seconds_left(&self, unix_seconds: u64) -> u64 {
        self.period - unix_seconds % self.period
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn codes_are_those_of_rfc_6238() {
        let totps = [("SHA1", 20), ("SHA256", 32), ("sha512", 64)].map(|(algorithm, length)| {
            let seed = data_encoding::BASE32.encode(&b"1234567890".repeat(7)[..length]);
            Totp::parse(&format!("otpauth://totp/Shop:me?secret={seed}&algorithm={algorithm}&digits=8")).unwrap()
        });
        for (time, codes) in [
            (59, ["94287082", "46119246", "90693936"]),
            (1_111_111_109, ["07081804", "68084774", "25091201"]),
            (1_111_111_111, ["14050471", "67062674", "99943326"]),
            (1_234_567_890, ["89005924", "91819424", "93441116"]),
            (2_000_000_000, ["69279037", "90698825", "38618901"]),
            (20_000_000_000, ["65353130", "77737706", "47863826"]),
        ] {
            assert_eq!(totps.each_ref().map(|totp| totp.code_at(time)), codes);
        }
    }

    #[test]
    fn a_seed_is_taken_as_sites_show_it() {
        assert_eq!(Totp::parse("gezd gnbv gy3t qojq gezd gnbv gy3t qojq\n").unwrap().code_at(59), "287082");
        for wrong in ["287082", "GEZDGNBV", "otpauth://hotp/a?secret=GEZDGNBVGY3TQOJQ", "otpauth://totp/a"] {
            assert!(Totp::parse(wrong).is_err(), "{wrong}");
        }
    }
}
