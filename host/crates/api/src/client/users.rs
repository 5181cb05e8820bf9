//! Adds, changes and removes users.

use anyhow::{Error, Result};
use picket_core::principal::user_name;
use reqwest::Method;
use reqwest::blocking::RequestBuilder;

use super::Client;
use crate::USERS;
use crate::wire::{Invitation, RightsRequest, User, UserRequest, UserToken, Users};

impl Client {
    pub fn users(&self) -> Result<Vec<User>> {
        self.get(USERS, &()).map(|page: Users| page.users)
    }

    pub fn add_user(&self, request: &UserRequest) -> Result<Invitation> {
        self.send(self.request(Method::POST, USERS).json(request))
    }

    pub fn set_rights(&self, name: &str, request: &RightsRequest) -> Result<User> {
        self.send(self.about_user(Method::POST, name, "/rights")?.json(request))
    }

    pub fn invite_again(&self, name: &str) -> Result<Invitation> {
        self.send(self.about_user(Method::POST, name, "/invitation")?)
    }

    pub fn new_user_token(&self, name: &str) -> Result<UserToken> {
        self.send(self.about_user(Method::POST, name, "/token")?)
    }

    pub fn remove_user(&self, name: &str) -> Result<User> {
        self.send(self.about_user(Method::DELETE, name, "")?)
    }

    /// The name is checked here too, as it becomes part of a path.
    fn about_user(&self, method: Method, name: &str, part: &str) -> Result<RequestBuilder> {
        let name = user_name(name).map_err(Error::msg)?;
        Ok(self.request(method, &format!("{USERS}/{name}{part}")))
    }
}
