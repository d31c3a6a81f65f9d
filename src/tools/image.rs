//! Only an image that decodes is sent to a model, since a provider's refusal would repeat with every later request.

use std::io::{Cursor, Read};
use std::path::Path;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader};

use crate::config::ImageSettings;
use crate::protocol::Image;

const MAX_FILE_BYTES: u64 = 48 << 20;
const MAX_SIDE: u32 = 2000;
/// 4.5 MiB in base64, which every provider takes.
const MAX_SENT_BYTES: usize = 3_538_944;

pub struct Picture {
    pub image: Image,
    /// Its kind and size, for the model.
    pub note: String,
}

fn format_of(bytes: &[u8]) -> Option<ImageFormat> {
    let is_sendable = |format: &ImageFormat| {
        matches!(
            format,
            ImageFormat::Png | ImageFormat::Jpeg | ImageFormat::Gif | ImageFormat::WebP
        )
    };
    image::guess_format(bytes).ok().filter(is_sendable)
}

/// `None` if the file does not start like an image. The error completes the words "the file is".
pub fn from_file(path: &Path, settings: ImageSettings) -> Result<Option<Picture>, String> {
    let mut bytes = Vec::new();
    let unreadable = |error| format!("unreadable: {error}");
    let mut file = std::fs::File::open(path).map_err(unreadable)?;
    (&mut file).take(32).read_to_end(&mut bytes).map_err(unreadable)?;
    if format_of(&bytes).is_none() {
        return Ok(None);
    }
    if file.metadata().map_err(unreadable)?.len() > MAX_FILE_BYTES {
        return Err(format!("an image of over {} MiB", MAX_FILE_BYTES >> 20));
    }
    file.read_to_end(&mut bytes).map_err(unreadable)?;
    prepare(bytes, settings).map(Some)
}

/// Checks an image from a client, and corrects its media type. The error completes the words "the image is".
pub fn from_client(image: &Image, settings: ImageSettings) -> Result<Image, String> {
    let data = image
        .data
        .rsplit(',')
        .next()
        .unwrap_or_default()
        .replace(char::is_whitespace, "");
    let bytes = BASE64_STANDARD
        .decode(data)
        .map_err(|error| format!("not valid base64: {error}"))?;
    Ok(prepare(bytes, settings)?.image)
}

fn prepare(mut bytes: Vec<u8>, settings: ImageSettings) -> Result<Picture, String> {
    let mut format = format_of(&bytes).ok_or("not a PNG, JPEG, GIF or WebP image")?;
    let damaged = |error| format!("a damaged image: {error}");
    let find_last = |marker: &[u8]| memchr::memmem::rfind(&bytes, marker);
    // The JPEG decoder fills in what a cut file lacks, and providers do not.
    if format == ImageFormat::Jpeg && find_last(b"\xFF\xD9") < memchr::memmem::find(&bytes, b"\xFF\xDA") {
        return Err("a damaged image: it has no end".into());
    }
    let mut decoder = ImageReader::with_format(Cursor::new(&bytes), format)
        .into_decoder()
        .map_err(damaged)?;
    image::Limits::default()
        .reserve(decoder.total_bytes())
        .map_err(|_| "an image with too many pixels")?;
    let orientation = decoder.orientation().map_err(damaged)?;
    let mut pixels = DynamicImage::from_decoder(decoder).map_err(damaged)?;
    pixels.apply_orientation(orientation);
    let mut note = format!("An image of {} by {} pixels.", pixels.width(), pixels.height());

    let mut side = pixels.width().max(pixels.height());
    while settings.auto_resize && (side > MAX_SIDE || bytes.len() > MAX_SENT_BYTES) {
        // Screenshots stay sharp as PNG. JPEG, and then a smaller size, follow only if that is too large.
        (side, format) = match format {
            _ if side > MAX_SIDE => (
                MAX_SIDE,
                if format == ImageFormat::Jpeg {
                    format
                } else {
                    ImageFormat::Png
                },
            ),
            ImageFormat::Jpeg => (side * 3 / 4, format),
            _ => (side, ImageFormat::Jpeg),
        };
        let smaller = pixels.thumbnail(side, side);
        note = format!(
            "An image of {} by {} pixels, shown at {} by {}.",
            pixels.width(),
            pixels.height(),
            smaller.width(),
            smaller.height()
        );
        let smaller = if format == ImageFormat::Jpeg {
            smaller.into_rgb8().into()
        } else {
            smaller
        };
        bytes.clear();
        smaller.write_to(Cursor::new(&mut bytes), format).map_err(damaged)?;
    }
    Ok(Picture {
        image: Image {
            data: BASE64_STANDARD.encode(bytes),
            mime_type: format.to_mime_type().into(),
        },
        note,
    })
}
