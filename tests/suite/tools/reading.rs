//! `read` on long files, binary files and images.

use super::*;

#[test]
fn only_an_image_that_decodes_is_sent_and_a_large_one_is_scaled() {
    let rig = Rig::new([]);
    rig.give_models(json!({"input": ["text", "image"]}));
    let mut agent = rig.start(&[]);
    let mut png = std::io::Cursor::new(Vec::new());
    image::RgbImage::from_fn(2400, 6, |x, y| image::Rgb([(x * x) as u8, (x * y) as u8, 7]))
        .write_to(&mut png, image::ImageFormat::Png)
        .unwrap();
    let png = png.into_inner();
    for (content, is_error, words) in [
        (&b""[..], false, ""),
        (b"GIF89a is a format\n", false, "a format"),
        (&png[..png.len() / 2], true, "damaged image"),
        (b"\0\x01\x02", true, "binary"),
    ] {
        rig.put("shot.png", content);
        let result = run(&rig, &mut agent, read("shot.png"));
        says(&result, is_error, words);
        assert_has(&result["content"], json!([{"type": "text"}]));
    }
    rig.put("unnamed", png);
    let result = run(&rig, &mut agent, read("unnamed"));
    says(&result, false, "shown at 2000 by 5");
    assert_has(
        &result["content"],
        json!([{}, {"type": "image", "mimeType": "image/png"}]),
    );
}

#[test]
fn a_read_is_bounded_and_says_how_to_go_on() {
    let (rig, mut agent) = started();
    rig.put(
        "long",
        (1..=5000).map(|number| format!("{number}\n")).collect::<String>(),
    );
    let window = run(
        &rig,
        &mut agent,
        call("read", json!({"path": "long", "offset": 7, "limit": 2})),
    );
    assert_has(
        &window,
        json!({"text": "7\n8\n\n[Lines 7-8 of 5000. Use offset=9 to continue.]", "details": null}),
    );
    let head = run(&rig, &mut agent, read("long"));
    assert_has(
        &head["details"]["truncation"],
        json!({"truncatedBy": "lines", "outputLines": 2000, "totalLines": 5000}),
    );
    says(
        &run(&rig, &mut agent, call("read", json!({"path": "long", "offset": 5001}))),
        true,
        "5000 line(s)",
    );

    rig.put("wide", format!("{}\n", "y".repeat(999)).repeat(100));
    says(
        &run(&rig, &mut agent, read("wide")),
        false,
        "[Lines 1-51 of 100. Use offset=52",
    );
    rig.put("line", "語".repeat(100_000));
    let start = run(&rig, &mut agent, read("line"));
    says(&start, false, "tail -c +51199");
    assert_lacks(start["text"].as_str().unwrap(), "\u{fffd}");
    rig.put("wide-text", b"\xff\xfeh\0i\0");
    assert_eq!(run(&rig, &mut agent, read("wide-text"))["text"], "hi");
    assert!(rig.command("mkfifo").arg("pipe").status().unwrap().success());
    for call in [read("pipe"), write("pipe", "x"), edit("pipe", "x", "y")] {
        says(&run(&rig, &mut agent, call), true, "not a regular file");
    }
}

#[test]
fn a_bitmap_is_sent_as_png_and_text_that_starts_like_one_is_text() {
    let (rig, mut agent) = started();
    image::RgbImage::new(4, 3).save(rig.work.join("icon.bmp")).unwrap();
    let expected = json!([{"text": "icon.bmp: An image of 4 by 3 pixels."}, {"mimeType": "image/png"}]);
    assert_has(&run(&rig, &mut agent, read("icon.bmp"))["content"], expected);
    rig.put("cars", "BMW\n");
    assert_eq!(run(&rig, &mut agent, read("cars"))["text"], "BMW\n");
}

#[test]
fn a_large_photo_is_sent_as_jpeg() {
    let (rig, mut agent) = started();
    let noise = |x: u32, y: u32| (x * 1000 + y).wrapping_pow(2).wrapping_mul(2_654_435_761).to_be_bytes();
    let photo = image::RgbaImage::from_fn(700, 700, |x, y| image::Rgba(noise(x, y)));
    let photo = image::DynamicImage::from(photo).into_rgb8();
    photo.save(rig.work.join("photo.bmp")).unwrap();
    let content = run(&rig, &mut agent, read("photo.bmp"))["content"].take();
    assert_eq!(content[1]["mimeType"], "image/jpeg");
}
