package slackfake

import (
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"slices"
)

type upload struct {
	File
	length int
}

func (s *Server) beginUpload(form url.Values) (object, *refusal) {
	file := upload{File: File{Name: form.Get("filename"), Type: form.Get("snippet_type")}, length: int(number(form.Get("length")))}
	switch {
	case file.Name == "" || file.length == 0:
		return nil, misuse("missing_argument")
	case !slices.Contains([]string{"", "diff", "yaml", "json", "text"}, file.Type):
		return nil, misuse("unknown_snippet_type")
	case file.Type != "" && file.length > 1_000_000:
		return nil, misuse("snippet_too_large")
	}
	id := s.nextID("F")
	s.uploads[id] = &file
	return object{"file_id": id, "upload_url": s.url + "/upload/" + id}, nil
}

func (s *Server) serveUpload(w http.ResponseWriter, r *http.Request) {
	var content []byte
	part, _, err := r.FormFile("file")
	if err == nil {
		content, err = io.ReadAll(part)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	s.exchange(w, r, call{method: "upload", body: string(content), perform: func() reply {
		file := s.uploads[r.PathValue("id")]
		if file == nil || file.length != len(content) {
			return s.refused("upload", misuse("not_as_announced"))
		}
		file.Content = string(content)
		return textReply(http.StatusOK, "OK")
	}})
}

func (s *Server) completeUpload(form url.Values) (object, *refusal) {
	var files []struct{ ID, Title string }
	if json.Unmarshal([]byte(form.Get("files")), &files) != nil || len(files) != 1 {
		return nil, misuse("invalid_arguments")
	}
	file := s.uploads[files[0].ID]
	if file == nil || file.Content == "" {
		return nil, misuse("file_not_found")
	}
	delete(s.uploads, files[0].ID)
	if channel := form.Get("channel_id"); channel != "" {
		if _, refused := s.writable(channel); refused != nil {
			return nil, refused
		}
		content := s.textContent(form.Get("initial_comment"), true)
		content.Text += file.Name + "\n" + file.Content
		s.add(Message{Channel: channel, User: Bot, Thread: s.threadFor(channel, form.Get("thread_ts")), File: &file.File, Content: content}, 0)
	}
	return object{"files": []object{{"id": files[0].ID, "title": files[0].Title}}}, nil
}
